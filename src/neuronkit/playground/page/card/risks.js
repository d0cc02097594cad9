// The risk at each total. On a scorecard, the threshold slides along the totals.

import { el, fitted, hint, panel } from "../shared/dom.js";
import { side, signed } from "../shared/words.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [140, 38, 18, 118];

/** `total` is that of the case being tried, if there is one. */
export function riskPanel(store, fit, total) {
  const card = fit.last;
  const { totals } = card;
  const { sliding, decide_by: rule, level } = store.state;
  // A total that has been chosen shows at once, while its card is still being validated.
  const chosen = fit.current || rule !== "risk" ? null : totals.find((one) => one.level === level);
  const threshold = totals[sliding]?.total ?? chosen?.total ?? card.threshold;
  const range = el("input", {
    type: "range",
    min: 0,
    max: totals.length - 1,
    value: totals.filter((one) => one.total < threshold).length,
    "aria-label": "Threshold total",
    "aria-valuetext": signed(threshold),
    oninput: ({ target }) => store.set({ sliding: target.valueAsNumber }),
    onchange: ({ target }) =>
      store.edit({ sliding: null, decide_by: "risk", level: totals[target.valueAsNumber].level }),
    // A slide that ends where it began is no change.
    onpointerup: () => setTimeout(() => store.set({ sliding: null })),
  });
  const slides = card.kind === "scorecard";
  return panel(
    "Risk at each total",
    fitted("risks", (width) => drawRisks({ totals, threshold, total }, width)),
    slides &&
      el(
        "div",
        { class: "slider" },
        el("span", {}, "Threshold"),
        range,
        el("b", {}, signed(threshold)),
      ),
    hint(
      slides
        ? "A lower threshold catches more, and raises more false alarms."
        : "A checklist’s items are chosen together with its threshold, so a new threshold can change them.",
    ),
  );
}

function drawRisks({ totals, threshold, total }, width) {
  const slot = (width - LEFT) / totals.length;
  const y = (risk) => BOTTOM - risk * (BOTTOM - TOP);
  const cut = LEFT + slot * totals.filter((one) => one.total < threshold).length;
  const bar = (one, at) => {
    const x = LEFT + slot * (at + 0.5);
    const half = Math.min(0.42 * slot, 22);
    return [
      el(
        "rect",
        {
          x: x - half,
          y: y(one.risk) - 1,
          width: 2 * half,
          height: BOTTOM - y(one.risk) + 1,
          class: ["marker", side(one.total >= threshold)],
        },
        el("title", {}, `Total ${one.total}: risk ${one.shown}`),
      ),
      at % Math.ceil(24 / slot) === 0 &&
        el("text", { x, y: BOTTOM + 12, class: "tick" }, signed(one.total)),
      one.total === total &&
        el("path", { d: `M${x},${y(one.risk) - 4} l-6,-10 h12z`, class: "meeting" }),
    ];
  };
  const risks = totals.map((one) => `${one.total}: ${one.shown}`).join(", ");
  return el(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": `Risk at each total. ${risks}` },
    [0, 0.5, 1].map((risk) => [
      el("path", { d: `M${LEFT},${y(risk)} H${width}`, class: "grid" }),
      el("text", { x: LEFT - 5, y: y(risk), class: "tick end" }, `${100 * risk}%`),
    ]),
    totals.map(bar),
    el("path", { d: `M${cut},${TOP - 6} V${BOTTOM}`, class: "earlier" }),
  );
}
