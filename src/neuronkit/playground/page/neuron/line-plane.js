// The neuron's line, which can be dragged, over the points that its inputs can reach.

import { el, resultOf } from "../shared/dom.js";
import { marker, planeOf } from "../shared/plane.js";
import { signed } from "../shared/words.js";

const DRAGGED_DECIMALS = 2;
// In characters. A longer sum goes under its marker, and one longer still is rounded.
const [ROOM_INSIDE, ROOM_BELOW] = [5, 11];

/**
 * The neuron whose line passes through `to`. With a `pivot` it turns about that point, and fires
 * to the `left` or the right of the way from there to `to`.
 */
export function moved({ inputs, axes }, { to, pivot, left }) {
  const rounded = (value) => +value.toFixed(DRAGGED_DECIMALS) + 0;
  const weights = inputs.map((input) => input.weight);
  const length = pivot ? Math.hypot(to[0] - pivot[0], to[1] - pivot[1]) : 0;
  if (length) {
    const size = (Math.hypot(weights[axes[0]], weights[axes[1]]) * (left ? 1 : -1)) / length;
    weights[axes[0]] = rounded(size * (pivot[1] - to[1]));
    weights[axes[1]] = rounded(size * (to[0] - pivot[0]));
  }
  const through = inputs.map((input, at) => (pivot ?? to)[axes.indexOf(at)] ?? input.value);
  return {
    inputs: inputs.map((input, at) => ({ ...input, weight: weights[at] })),
    threshold: rounded(weights.reduce((sum, weight, at) => sum + weight * through[at], 0)),
  };
}

/** Rounding never carries a sum onto the threshold or past it. */
function sumText(sum, threshold) {
  const keepsSide = (value) => Math.sign(value - threshold) === Math.sign(sum - threshold);
  const rounded = [4, 6, 8].map((digits) => +sum.toPrecision(digits)).find(keepsSide) ?? sum;
  return signed(String(sum).length <= ROOM_BELOW || rounded === sum ? sum : `≈${rounded}`);
}

export function linePlane(picture, { onDrag, onPoint }) {
  const {
    asked: neuron,
    last: { box, boundary, points },
  } = picture;
  const { inputs, axes, threshold } = neuron;
  const plane = planeOf(box);

  const hold = (move) => (event) => {
    event.preventDefault();
    const surface = event.target.closest("svg");
    surface.setPointerCapture(event.pointerId);
    surface.onpointermove = (now) =>
      onDrag(moved(neuron, { ...move, to: plane.pointer(now) }), event);
    surface.onlostpointercapture = () => (surface.onpointermove = null);
  };

  function handles({ line }) {
    if (!line.length || inputs.length < 2) return [];
    const along = (share) => line[0].map((start, axis) => start + share * (line[1][axis] - start));
    const ends = [along(0.05), along(0.95)];
    const [across, up] = axes.map((axis) => inputs[axis].weight);
    return ends.map(([x, y], at) => {
      const pivot = ends[1 - at];
      const left = across * (pivot[1] - y) + up * (x - pivot[0]) > 0;
      const rings = [plane.ring([x, y], 22, "reach"), plane.ring([x, y], 8, "knob")];
      return el("g", { class: "handle", onpointerdown: hold({ pivot, left }) }, rings);
    });
  }

  function point([values, sum, fires]) {
    const place = axes.map((axis) => values[axis]);
    const [x, y] = plane.at(place);
    const present = inputs.every((input, at) => input.value === values[at]);
    const text = sumText(sum, threshold);
    const below = text.length > ROOM_INSIDE;
    return el(
      "g",
      { class: ["point", fires && !below && "light"], onclick: () => onPoint(values) },
      present && plane.ring(place, 25, "present"),
      marker([x, y], fires, 17),
      el("text", { x, y: below ? y + 33 : y, class: text.length > 3 && "small" }, text),
    );
  }

  return plane.draw(
    {
      names: axes.map((axis) => inputs[axis]?.name ?? ""),
      leastStep: 1,
      firing: boundary.firing,
      look: ["draggable", resultOf(picture)],
      attributes: { "aria-label": "The neuron's line. The sliders move it too." },
    },
    plane.trace(boundary.line, "boundary"),
    plane.trace(boundary.line, "grip", "polyline", { onpointerdown: hold({}) }),
    points.map(point),
    handles(boundary),
  );
}
