// The card's table as a chart: each named output at each total. With two classes, the threshold
// slides along the totals.

import { disclosure, el, fitted, hint, panel } from "../shared/dom.js";
import { number, side, signed } from "../shared/words.js";
import { riskGroups, table } from "./results.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [170, 46, 18, 148];
const TONES = 8; // As many as card.css has.

const series = (rank) => ["series", `tone-${rank % TONES}`];

function legend(names) {
  const key = (name, rank) =>
    el("span", { class: "key" }, el("span", { class: ["swatch", series(rank)] }), name);
  return el("div", { class: "legend" }, names.map(key));
}

/**
 * `total` is that of the case being tried, if there is one.
 * With `decides`, the threshold is a setting of the fit.
 */
export function riskPanel(store, work, total, decides) {
  const { card } = work;
  const slides =
    card.labels.length === 2 && ((decides && card.kind === "scorecard") || work.byHand);
  const slider = slides && thresholdSlider(store, work);
  const thresholds = slider ? [slider.threshold] : work.thresholds;
  return panel(
    card.caption,
    fitted("risks", (width) => chart(card, thresholds, total, width)),
    slider?.parts,
    card.outputs.length > 1 && legend(card.outputs.map((output) => output.name)),
    card.kind === "checklist" &&
      !work.byHand &&
      hint(
        "A checklist’s items are chosen together with its threshold, so a new threshold can change them.",
      ),
    disclosure("The table of totals", { class: "lookup" }, table(lookup(card))),
    riskGroups(card),
  );
}

const lookup = ({ totals, outputs }) => ({
  header: ["total", ...outputs.map((output) => output.name)],
  rows: totals.map((total, at) => [signed(total), ...outputs.map((output) => output.texts[at])]),
});

function thresholdSlider(store, { card, answer, byHand, thresholds, change }) {
  const { totals, outputs, labels, positive } = card;
  const { sliding, decide_by: rule, level } = store.state;
  // On a lender's scale the risk falls as the total rises.
  const rises = labels[1] === positive;
  const risks = outputs[0].values;
  const levelAt = (at) => (risks[at] + (risks[at - 1] ?? (rises ? 0 : 1))) / 2;
  // A total that has been chosen shows at once, while its card is still being validated.
  const waits = !answer.current && !byHand && rule === "risk";
  const chosen = waits ? totals.find((_, at) => levelAt(at) === level) : null;
  const threshold = totals[sliding] ?? chosen ?? thresholds[0];
  const choose = (at) =>
    byHand
      ? change({ thresholds: [totals[at]] })
      : store.edit({ sliding: null, decide_by: "risk", level: levelAt(at) });
  const range = el("input", {
    type: "range",
    min: 0,
    max: totals.length - 1,
    value: totals.filter((one) => one < threshold).length,
    "aria-label": "Threshold total",
    "aria-valuetext": signed(threshold),
    oninput: ({ target }) => store.set({ sliding: target.valueAsNumber }),
    onchange: ({ target }) => choose(target.valueAsNumber),
    // A slide that ends where it began is no change.
    onpointerup: () => setTimeout(() => store.set({ sliding: null })),
  });
  const parts = [
    el(
      "div",
      { class: "slider" },
      el("span", {}, "Threshold"),
      range,
      el("b", {}, signed(threshold)),
    ),
    hint(`A ${rises ? "lower" : "higher"} threshold catches more, and raises more false alarms.`),
  ];
  return { threshold, parts };
}

/** Round values that span the outputs. A rare outcome gets a scale on which it can be seen. */
function axisOf(outputs) {
  const values = outputs.flatMap((output) => output.values);
  const isChance = outputs.every((output) => output.isChance);
  const [low, high] = [isChance ? 0 : Math.min(...values), Math.max(...values)];
  const least = (high - low || 1) / 4;
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * [1, 2, 2.5, 5, 10].find((size) => decade * size >= least);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const ticks = Array.from(
    { length: Math.max(2, last - first + 1) },
    (_, at) => (first + at) * step,
  );
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
  const text = (tick) => (isChance ? `${number(100 * tick)}%` : signed(compact.format(tick)));
  const y = (value) => BOTTOM - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (BOTTOM - TOP);
  const grid = (width) =>
    ticks.map((tick) => [
      el("path", { d: `M${LEFT},${y(tick)} H${width}`, class: "grid" }),
      el("text", { x: LEFT - 5, y: y(tick), class: "tick end" }, text(tick)),
    ]);
  return { y, grid };
}

function chart({ totals, outputs, labels, positive, caption }, thresholds, total, width) {
  const slot = (width - LEFT) / totals.length;
  const { y, grid } = axisOf(outputs);
  const x = (at) => LEFT + slot * (at + 0.5);
  const said = (at) =>
    `Total ${totals[at]}: ${outputs.map(({ name, texts }) => `${name} ${texts[at]}`).join(", ")}`;
  const half = Math.min(0.42 * slot, 22);
  const bar = (value, at) => {
    const label = labels[thresholds.filter((one) => totals[at] >= one).length];
    const look = ["marker", side(!labels.length || label === positive)];
    const height = BOTTOM - y(value) + 1;
    return el("rect", { x: x(at) - half, y: y(value) - 1, width: 2 * half, height, class: look });
  };
  const curve = ({ values }, rank) =>
    el("polyline", {
      points: values.map((value, at) => `${x(at)},${y(value)}`).join(" "),
      class: series(rank),
    });
  const every = Math.ceil((10 + 8 * String(totals.at(-1)).length) / slot);
  const column = (one, at) => [
    el(
      "rect",
      { x: x(at) - slot / 2, y: TOP, width: slot, height: BOTTOM - TOP, class: "reach" },
      el("title", {}, said(at)),
    ),
    at % every === 0 && el("text", { x: x(at), y: BOTTOM + 12, class: "tick" }, signed(one)),
    one === total && el("path", { d: `M${x(at)},${TOP - 2} l-6,-10 h12z`, class: "meeting" }),
    one === total && el("path", { d: `M${x(at)},${TOP - 2} V${BOTTOM}`, class: "outline" }),
  ];
  const cut = (threshold) => LEFT + slot * totals.filter((one) => one < threshold).length;
  const told = [...totals.keys()].filter((at) => at % every === 0).map(said);
  return el(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": [caption, ...told].join(". ") },
    grid(width),
    outputs.length > 1 ? outputs.map(curve) : outputs[0].values.map(bar),
    totals.map(column),
    thresholds.map((one) =>
      el("path", { d: `M${cut(one)},${TOP - 6} V${BOTTOM}`, class: "earlier" }),
    ),
  );
}

/** The Kaplan-Meier curve of each risk group that has one, with its 95% band. */
export function survivalCurves(card) {
  const groups = card.groups.filter((group) => group.curve);
  const curves = groups.map((group) => group.curve);
  function draw(width) {
    const { y, grid } = axisOf([{ values: [1], isChance: true }]);
    const end = Math.max(...curves.flatMap(({ times, ticks }) => [...times, ...ticks]));
    const x = (time) => LEFT + ((width - LEFT - 16) * time) / end;
    function line({ times, free }, rank) {
      const points = (end) => times.map((time, at) => `${x(time)},${y(free[at][end])}`);
      const band = [...points("high"), ...points("low").reverse()];
      return [
        el("polygon", { points: band.join(" "), class: series(rank) }),
        el("polyline", { points: points("value").join(" "), class: series(rank) }),
      ];
    }
    const tick = (time) => el("text", { x: x(time), y: BOTTOM + 12, class: "tick" }, time);
    const frame = { width, height: HEIGHT, role: "img", "aria-label": "Kaplan-Meier curves" };
    return el("svg", frame, grid(width), curves.map(line), curves[0].ticks.map(tick));
  }
  const names = groups.map((group) => `total ${signed(group.span)}`);
  return el("section", { class: "curves" }, fitted("risks", draw), legend(names));
}
