// What the learners' lessons are made of: stages of arithmetic, a chart, and the speed of play.

import { select } from "../shared/controls.js";
import { el, fitted, paragraphs } from "../shared/dom.js";
import { number } from "../shared/words.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [104, 44, 8, 84];
const SPEEDS = [
  [0, "Slow"],
  [1, "Normal"],
  [2, "Fast"],
];
const PAUSES = [2000, 650, 50];
const MOST_FAST_FRAMES = 300;

export const WEIGHT_NAMES = ["w₁", "w₂", "bias"];

export const stage = (title, ...lines) =>
  el("div", {}, el("h3", {}, title), el("div", {}, paragraphs(lines)));

export const steps = (...stages) => el("div", { class: "steps" }, stages);

export const strong = (value) => el("b", {}, number(value));

export const stepTitle = ({ epoch, point }) =>
  epoch ? `Epoch ${epoch}, point ${point + 1}` : "Before learning";

export const pace = ({ speed }, last) => ({
  pause: PAUSES[speed],
  stride: speed === 2 ? Math.ceil(last / MOST_FAST_FRAMES) : 1,
});

/** The speed leaves the position alone, unlike the settings that change what is learned. */
export function speedMenu(store) {
  const { learner, [learner]: settings } = store.state;
  const onChange = (speed) => store.edit({ [learner]: { ...settings, speed } });
  return select("Speed", SPEEDS, settings.speed, onChange);
}

/** Mistakes or loss as [epoch, value] pairs, filled in as far as `epoch`. */
export const history = (title, shown) =>
  el(
    "div",
    {},
    el("h3", {}, title),
    fitted("history", (width) => chart(title, shown, width)),
  );

const tickText = (value) =>
  value >= 1e5 || (value && value < 0.01) ? value.toExponential(0) : +value.toPrecision(3);

function chart(title, { values, epoch, bars }, width) {
  const highest = Math.max(...values.map(([, value]) => value)) || 1;
  const last = values.at(-1)[0];
  const slot = Math.min(bars ? 40 : Infinity, (width - LEFT - 12) / last);
  const x = (at) => LEFT + slot * (bars ? at - 0.5 : at);
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * value) / highest;
  const curve = (pairs, look) =>
    el("polyline", {
      points: pairs.map(([at, value]) => [x(at), y(value)]).join(" "),
      class: look,
    });
  const bar = ([at, value]) =>
    el("rect", {
      x: x(at) - 0.4 * slot,
      y: y(value) - 2,
      width: 0.8 * slot,
      height: BOTTOM - y(value) + 2,
      class: at <= epoch ? "done" : "ahead",
    });
  const done = values.filter(([at]) => at <= epoch);
  return el(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": title },
    el("path", { d: `M${LEFT},${BOTTOM} H${width}`, class: "outline" }),
    bars ? values.map(bar) : [curve(values, "ahead"), curve(done, "done")],
    [0, highest].map((value) =>
      el("text", { x: LEFT - 6, y: y(value), class: "tick end" }, tickText(value)),
    ),
    [...new Set([values[0][0], last])].map((at) =>
      el("text", { x: x(at), y: BOTTOM + 12, class: "tick" }, at),
    ),
  );
}
