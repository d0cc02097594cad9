// The plane of two inputs: axes, and layers to draw on in the data's own coordinates.

import { fill, html, svg } from "./dom.js";
import { clipped, side, signed } from "./words.js";

const [LEFT, TOP, SIDE] = [58, 6, 440];
const [WIDTH, HEIGHT] = [LEFT + SIDE + 8, TOP + SIDE + 46];
const [FIRING, QUIET] = [
  [0, 114, 178],
  [230, 159, 0],
];

/** A circle for firing and a square for quiet, so that colour is never the only sign. */
export function marker([x, y], fires, radius) {
  const half = radius * 0.9;
  const look = { class: ["marker", side(fires)] };
  if (fires) return svg("circle", { ...look, cx: x, cy: y, r: radius });
  return svg("rect", {
    ...look,
    x: x - half,
    y: y - half,
    width: 2 * half,
    height: 2 * half,
    rx: half / 4,
  });
}

export const swatch = (kind) => html("i", { class: ["swatch", kind] });
export const key = (kind, text) => html("span", { class: "key" }, swatch(kind), text);

/** Paint a square of bytes, from 0 for orange to 255 for blue, with its first row at the bottom. */
export function paint(canvas, shades, strength) {
  const bytes = atob(shades);
  const size = (canvas.width = canvas.height = Math.sqrt(bytes.length));
  const image = new ImageData(size, size);
  for (let at = 0; at < bytes.length; at++) {
    const value = bytes.charCodeAt(at) / 127.5 - 1;
    const cell = (size - 1 - Math.floor(at / size)) * size + (at % size);
    image.data.set([...(value > 0 ? FIRING : QUIET), Math.abs(value) * strength * 255], 4 * cell);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function ticks(low, high, leastStep) {
  const rough = (high - low) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(leastStep, power * [1, 2, 5, 10].find((factor) => power * factor >= rough));
  const first = Math.ceil(low / step);
  const length = Math.min(8, Math.floor(high / step) - first + 1);
  return Array.from({ length }, (_, at) => +((first + at) * step).toPrecision(12));
}

const tickText = (value) => signed(String(value).length > 6 ? value.toExponential(1) : value);

export function createPlane(label) {
  let [left, right, bottom, top] = [0, 1, 0, 1];
  const [regions, axes, lines, points, overlay] = Array.from({ length: 5 }, () => svg("g", {}));
  const viewBox = `0 0 ${WIDTH} ${HEIGHT}`;
  const surface = svg("svg", { viewBox, role: "group", "aria-label": label });
  const canvas = html("canvas", { hidden: true });
  surface.append(regions, axes, lines, points, overlay);
  Object.assign(canvas.style, {
    left: `${(100 * LEFT) / WIDTH}%`,
    top: `${(100 * TOP) / HEIGHT}%`,
    width: `${(100 * SIDE) / WIDTH}%`,
  });

  const at = ([x, y]) => [
    LEFT + (SIDE * (x - left)) / (right - left),
    TOP + (SIDE * (top - y)) / (top - bottom),
  ];
  const trace = (places, look, tag = "polyline") =>
    svg(tag, { points: places.map(at).join(" "), class: look });
  const area = (look) => svg("rect", { x: LEFT, y: TOP, width: SIDE, height: SIDE, class: look });

  return {
    element: html("div", { class: "plane" }, canvas, surface),
    surface,
    lines,
    points,
    overlay,
    at,
    trace,
    area,
    ring: (place, r, look) => svg("circle", { cx: at(place)[0], cy: at(place)[1], r, class: look }),

    /** The place that is these shares of the way across and up, kept inside the box. */
    within([across, up]) {
      const inside = (share) => Math.max(0, Math.min(1, share));
      return [left + inside(across) * (right - left), bottom + inside(up) * (top - bottom)];
    },

    pointer({ clientX, clientY }) {
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
        surface.getScreenCTM().inverse(),
      );
      return this.within([(x - LEFT) / SIDE, 1 - (y - TOP) / SIDE]);
    },

    frame(box, names, leastStep = 0) {
      [left, right, bottom, top] = box;
      const middle = TOP + SIDE / 2;
      fill(
        axes,
        ticks(left, right, leastStep).map((x) => [
          trace(
            [
              [x, bottom],
              [x, top],
            ],
            "grid",
          ),
          svg("text", { x: at([x, 0])[0], y: TOP + SIDE + 14, class: "tick" }, tickText(x)),
        ]),
        ticks(bottom, top, leastStep).map((y) => [
          trace(
            [
              [left, y],
              [right, y],
            ],
            "grid",
          ),
          svg("text", { x: LEFT - 7, y: at([0, y])[1], class: "tick end" }, tickText(y)),
        ]),
        area("outline"),
        svg("text", { x: LEFT + SIDE / 2, y: HEIGHT - 10, class: "axis" }, clipped(names[0], 40)),
        svg(
          "text",
          { transform: `translate(9 ${middle}) rotate(-90)`, class: "axis" },
          clipped(names[1], 40),
        ),
      );
    },

    /** Shade by a neuron's firing polygon, by a grid of outputs, or with neither not at all. */
    shade({ firing, shades }) {
      fill(regions, firing && [area("region quiet"), trace(firing, "region firing", "polygon")]);
      canvas.hidden = !shades;
      if (shades) paint(canvas, shades, 0.24);
    },
  };
}
