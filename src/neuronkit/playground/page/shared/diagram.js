// A network of step neurons, from Python's layout, lit up by one row of its signals.

import { fitted, hint, html, svg } from "./dom.js";
import { drawWires } from "./wires.js";
import { clipped, signed } from "./words.js";

const [ROW, RADIUS, LEAST_COLUMN, MOST_COLUMN, MARGIN] = [96, 23, 108, 230, 44];
const LEAST_ZOOM = 0.72;

/** `show({ diagram, signals, arriving })`: `arriving(link)` tells whether it carries a spike. */
export function createDiagram() {
  const element = html("div", { class: "diagram" });
  return { element, show: fitted(element, draw) };
}

function draw({ diagram, signals, arriving }, room) {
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
  return svg(
    "svg",
    {
      viewBox: `0 ${top} ${width} ${height}`,
      width: Math.max(room, LEAST_ZOOM * width),
      role: "img",
      "aria-label": "The network",
    },
    drawWires(links, routes, centres, arriving),
    nodes.map((node, signal) => drawNode(node, centres[signal], signals[signal])),
  );
}

function drawNode({ name, threshold, outputs }, [x, y], value) {
  const isInput = threshold === null;
  const label = [...new Set([name, ...outputs])].join(" = ");
  return svg(
    "g",
    { class: ["node", value > 0 && "on", outputs.length > 0 && "output"] },
    svg("title", {}, label),
    isInput
      ? svg("rect", { x: x - 16, y: y - 16, width: 32, height: 32, rx: 8 })
      : svg("circle", { cx: x, cy: y, r: RADIUS }),
    svg("text", { x, y }, isInput ? value : `≥ ${signed(threshold)}`),
    svg("text", { x, y: y + (isInput ? 28 : 35), class: "name" }, clipped(label, 12)),
  );
}
