// A network of step neurons, from Python's layout, lit up by one row of its signals.

import { el, fitted, hint } from "./dom.js";
import { drawWires } from "./wires.js";
import { clipped, signed } from "./words.js";

const [ROW, RADIUS, LEAST_COLUMN, MOST_COLUMN, MARGIN] = [96, 23, 108, 230, 44];
const LEAST_ZOOM = 0.72;

/** `arriving(link)` tells whether it carries a spike. `thresholds` replace those at rest. */
export const networkDiagram = (shown) => fitted("diagram", (room) => draw(shown, room));

function draw({ diagram, signals, thresholds, arriving }, room) {
  if (!diagram) return hint("This network is too large to draw.");
  const { nodes, links } = diagram;
  const places = [...nodes.map((node) => node.place), ...links.flatMap((link) => link.via)];
  const columns = Math.max(1, ...places.map(([column]) => column));
  const heights = places.map(([, height]) => height * ROW);
  const loops = links.some((link) => link.source === link.target);
  const top = Math.min(...heights) - (loops ? 74 : 34);
  const height = Math.max(...heights) + 52 - top;
  const spacing = Math.max(LEAST_COLUMN, Math.min(MOST_COLUMN, (room - 2 * MARGIN) / columns));
  const width = Math.max(room, spacing * columns + 2 * MARGIN);
  const at = ([column, row]) => [width / 2 + (column - columns / 2) * spacing, row * ROW];
  const centres = nodes.map((node) => at(node.place));
  const routes = links.map((link) => [
    centres[link.source],
    ...link.via.map(at),
    centres[link.target],
  ]);
  const labels = nodes.map(({ name, outputs }) => [...new Set([name, ...outputs])].join(" = "));
  const captions = clipped(labels, 12);
  const drawn = (node, signal) => {
    const threshold = thresholds?.[signal] ?? node.threshold;
    const texts = { label: labels[signal], caption: captions[signal] };
    return drawNode({ ...node, ...texts, threshold }, centres[signal], signals[signal]);
  };
  return el(
    "svg",
    {
      viewBox: `0 ${top} ${width} ${height}`,
      width: Math.max(room, LEAST_ZOOM * width),
      role: "img",
      "aria-label": "The network",
    },
    drawWires(links, routes, centres, arriving),
    nodes.map(drawn),
  );
}

function drawNode({ label, caption, threshold, outputs }, [x, y], value) {
  const isInput = threshold === null;
  return el(
    "g",
    { class: ["node", value > 0 && "on", outputs.length > 0 && "output"] },
    el("title", {}, label),
    isInput
      ? el("rect", { x: x - 16, y: y - 16, width: 32, height: 32, rx: 8 })
      : el("circle", { cx: x, cy: y, r: RADIUS }),
    el("text", { x, y }, isInput ? value : `≥ ${signed(threshold)}`),
    el("text", { x, y: y + (isInput ? 28 : 35), class: "name" }, caption),
  );
}
