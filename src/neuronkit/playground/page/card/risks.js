// The risk at each total. On a scorecard, the threshold slides along the totals.

import { fill, fitted, hint, html, svg } from "../shared/dom.js";
import { side, signed } from "../shared/words.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [140, 38, 18, 118];

export function createRisks(onLevel) {
  const element = html("div", { class: "panel" });
  const host = html("div", { class: "risks" });
  const draw = fitted(host, drawRisks);
  const range = html("input", { type: "range", min: 0, "aria-label": "Threshold total" });
  const shown = html("b", {});
  const control = html("div", { class: "slider" }, html("span", {}, "Threshold"), range, shown);
  const note = hint();
  let card;
  let total;
  const chosen = () => card.totals[range.valueAsNumber];

  function preview(threshold) {
    range.ariaValueText = shown.textContent = signed(threshold);
    draw({ totals: card.totals, threshold, total });
  }

  range.addEventListener("input", () => preview(chosen().total));
  range.addEventListener("change", () => onLevel(chosen().level));
  fill(element, html("h2", {}, "Risk at each total"), host, control, note);
  return {
    element,
    show(fittedCard) {
      card = fittedCard;
      range.max = card.totals.length - 1;
      range.value = card.totals.filter((one) => one.total < card.threshold).length;
      control.hidden = card.kind !== "scorecard";
      note.textContent = control.hidden
        ? "A checklist’s items are chosen together with its threshold, so a new threshold can change them."
        : "A lower threshold catches more, and raises more false alarms.";
      preview(card.threshold);
    },
    mark(caseTotal) {
      total = caseTotal;
      preview(card.threshold);
    },
  };
}

function drawRisks({ totals, threshold, total }, width) {
  const slot = (width - LEFT) / totals.length;
  const y = (risk) => BOTTOM - risk * (BOTTOM - TOP);
  const cut = LEFT + slot * totals.filter((one) => one.total < threshold).length;
  const bar = (one, at) => {
    const x = LEFT + slot * (at + 0.5);
    const half = Math.min(0.42 * slot, 22);
    return [
      svg(
        "rect",
        {
          x: x - half,
          y: y(one.risk) - 1,
          width: 2 * half,
          height: BOTTOM - y(one.risk) + 1,
          class: ["marker", side(one.total >= threshold)],
        },
        svg("title", {}, `Total ${one.total}: risk ${one.shown}`),
      ),
      at % Math.ceil(24 / slot) === 0 &&
        svg("text", { x, y: BOTTOM + 12, class: "tick" }, signed(one.total)),
      one.total === total &&
        svg("path", { d: `M${x},${y(one.risk) - 4} l-6,-10 h12z`, class: "meeting" }),
    ];
  };
  const risks = totals.map((one) => `${one.total}: ${one.shown}`).join(", ");
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": `Risk at each total. ${risks}` },
    [0, 0.5, 1].map((risk) => [
      svg("path", { d: `M${LEFT},${y(risk)} H${width}`, class: "grid" }),
      svg("text", { x: LEFT - 5, y: y(risk), class: "tick end" }, `${100 * risk}%`),
    ]),
    totals.map(bar),
    svg("path", { d: `M${cut},${TOP - 6} V${BOTTOM}`, class: "earlier" }),
  );
}
