// The plane of two inputs: axes, and layers to draw on in the data's own coordinates.

import { el } from "./dom.js";
import { clipped, side, signed } from "./words.js";

const [LEFT, TOP, SIDE] = [58, 6, 440];
const [WIDTH, HEIGHT] = [LEFT + SIDE + 8, TOP + SIDE + 46];
const TICK_ROOM = 6; // Characters.
const [FIRING, QUIET] = [
  [0, 114, 178],
  [230, 159, 0],
];

/** A circle for firing and a square for quiet, so that colour is never the only sign. */
export function marker([x, y], fires, radius) {
  const half = radius * 0.9;
  const look = { class: ["marker", side(fires)] };
  if (fires) return el("circle", { ...look, cx: x, cy: y, r: radius });
  return el("rect", {
    ...look,
    x: x - half,
    y: y - half,
    width: 2 * half,
    height: 2 * half,
    rx: half / 4,
  });
}

export const swatch = (kind) => el("i", { class: ["swatch", kind] });
export const key = (kind, text) => el("span", { class: "key" }, swatch(kind), text);

/** A square of bytes, from 0 for orange to 255 for blue, with its first row at the bottom. */
export function shading(shades, strength, attributes = {}) {
  function paint(canvas) {
    if (!canvas || canvas.shades === shades) return;
    const bytes = atob((canvas.shades = shades));
    const size = (canvas.width = canvas.height = Math.sqrt(bytes.length));
    const image = new ImageData(size, size);
    for (let at = 0; at < bytes.length; at++) {
      const value = bytes.charCodeAt(at) / 127.5 - 1;
      const cell = (size - 1 - Math.floor(at / size)) * size + (at % size);
      image.data.set([...(value > 0 ? FIRING : QUIET), Math.abs(value) * strength * 255], 4 * cell);
    }
    canvas.getContext("2d").putImageData(image, 0, 0);
  }
  return el("canvas", { ref: paint, ...attributes });
}

/**
 * An axis's title and its ticks as [value, text]. No tick is rounded: where they are too long to
 * fit, they count from the first, and the title says so.
 */
function axis(name, low, high, leastStep) {
  const rough = (high - low) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(leastStep, power * [1, 2, 5, 10].find((factor) => power * factor >= rough));
  const first = Math.ceil(low / step);
  const length = Math.min(8, Math.floor(high / step) - first + 1);
  const multiples = (from) =>
    Array.from({ length }, (_, at) => +((from + at) * step).toPrecision(15));
  const text = (value) => signed(String(value).length > TICK_ROOM ? value.toExponential() : value);
  const values = multiples(first);
  const fits = values.every((value) => text(Math.abs(value)).length <= TICK_ROOM);
  const texts = (fits ? values : multiples(0)).map(text);
  return {
    title: fits ? name : `${name} ${values[0] < 0 ? "+" : "−"} ${Math.abs(values[0])}`,
    ticks: values.map((value, at) => [value, texts[at]]),
  };
}

/** The means to draw in a box, which is [left, right, bottom, top]. */
export function planeOf(box) {
  const [left, right, bottom, top] = box;
  const at = ([x, y]) => [
    LEFT + (SIDE * (x - left)) / (right - left),
    TOP + (SIDE * (top - y)) / (top - bottom),
  ];
  const trace = (places, look, tag = "polyline", attributes = {}) =>
    el(tag, { points: places.map(at).join(" "), class: look, ...attributes });
  const area = (look, attributes) =>
    el("rect", { x: LEFT, y: TOP, width: SIDE, height: SIDE, class: look, ...attributes });

  /** The place that is these shares of the way across and up, kept inside the box. */
  function within([across, up]) {
    const inside = (share) => Math.max(0, Math.min(1, share));
    return [left + inside(across) * (right - left), bottom + inside(up) * (top - bottom)];
  }

  function axes(names, leastStep) {
    const titles = clipped(names, 40);
    const across = axis(titles[0], left, right, leastStep);
    const up = axis(titles[1], bottom, top, leastStep);
    const turned = `translate(9 ${TOP + SIDE / 2}) rotate(-90)`;
    return [
      across.ticks.map(([value, text]) => {
        const [x] = at([value, 0]);
        return [
          el("path", { d: `M${x},${TOP} v${SIDE}`, class: "grid" }),
          el("text", { x, y: TOP + SIDE + 14, class: "tick" }, text),
        ];
      }),
      up.ticks.map(([value, text]) => {
        const [, y] = at([0, value]);
        return [
          el("path", { d: `M${LEFT},${y} h${SIDE}`, class: "grid" }),
          el("text", { x: LEFT - 7, y, class: "tick end" }, text),
        ];
      }),
      area("outline"),
      el("text", { x: LEFT + SIDE / 2, y: HEIGHT - 10, class: "axis" }, across.title),
      el("text", { transform: turned, class: "axis" }, up.title),
    ];
  }

  return {
    at,
    trace,
    area,
    within,
    ring: (place, r, look) => el("circle", { cx: at(place)[0], cy: at(place)[1], r, class: look }),

    pointer({ clientX, clientY, target }) {
      const toPlane = target.closest("svg").getScreenCTM().inverse();
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toPlane);
      return within([(x - LEFT) / SIDE, 1 - (y - TOP) / SIDE]);
    },

    /** It is shaded by a neuron's `firing` polygon or by a grid of `shades`, of class `shadeLook`. */
    draw({ names, leastStep = 0, firing, shades, shadeLook, look, attributes }, ...layers) {
      const style = {
        left: `${(100 * LEFT) / WIDTH}%`,
        top: `${(100 * TOP) / HEIGHT}%`,
        width: `${(100 * SIDE) / WIDTH}%`,
      };
      const regions = firing && [area("region quiet"), trace(firing, "region firing", "polygon")];
      return el(
        "div",
        { class: ["plane", look] },
        shades && shading(shades, 0.24, { style, class: shadeLook }),
        el(
          "svg",
          { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", ...attributes },
          el("g", { class: shadeLook }, regions),
          el("g", {}, axes(names, leastStep)),
          ...layers,
        ),
      );
    },
  };
}
