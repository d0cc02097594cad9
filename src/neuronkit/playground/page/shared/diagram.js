// A network of step neurons, from Python's layout, lit up by one row of its signals.

import { fitted, html, svg } from "./dom.js";
import { clipped, signed } from "./words.js";

const [ROW, RADIUS, LEAST_COLUMN, MOST_COLUMN] = [96, 23, 104, 230];

/** `show({ diagram, signals, arriving })`: `arriving(path)` tells whether it carries a spike. */
export function createDiagram() {
  const element = html("div", { class: "diagram" });
  return { element, show: fitted(element, draw) };
}

function draw({ diagram: { nodes, paths }, signals, arriving }, room) {
  const places = [...nodes.map((node) => node.place), ...paths.flatMap((path) => path.via)];
  const columns = Math.max(1, ...places.map(([column]) => column));
  const reach = Math.max(0.4, ...places.map(([, height]) => Math.abs(height)));
  const spacing = Math.max(LEAST_COLUMN, Math.min(MOST_COLUMN, (room - 84) / columns));
  const width = Math.max(room, spacing * columns + 84);
  const height = 2 * reach * ROW + 110;
  const at = ([column, offset]) => [width / 2 + (column - columns / 2) * spacing, height / 2 + offset * ROW];

  const drawn = paths.map((path) => {
    const route = [nodes[path.source].place, ...path.via, nodes[path.target].place].map(at);
    return drawPath(path, route, arriving(path));
  });
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width: Math.max(room, 0.75 * width), role: "img", "aria-label": "The network" },
    drawn.map(([wire]) => wire),
    drawn.map(([, tag]) => tag),
    nodes.map((node, signal) => drawNode(node, at(node.place), signals[signal])),
  );
}

function drawPath({ source, target, weight, delay, veto }, route, live) {
  const look = [weight > 0 ? "excites" : "inhibits", live && "live"];
  const [[fromX, fromY], [toX, toY]] = route.slice(-2);
  const curves = route.slice(1).map(([x, y], at) => {
    const [lastX, lastY] = route[at];
    const middle = (lastX + x) / 2;
    return `C${middle},${lastY} ${at === route.length - 2 ? [middle, (lastY + y) / 2] : [middle, y]} ${x},${y}`;
  });
  const loop = `M${toX + 10},${toY - 18} c36,-48 -56,-48 -20,0`;
  const wire = svg("path", {
    d: source === target ? loop : `M${route[0]} ${curves.join(" ")}`,
    class: ["wire", look],
  });
  // Paths that cross have their middles in one spot, so each label keeps to its own part.
  const along = 0.5 + 0.17 * Math.min(1, Math.abs(fromY - toY) / ROW) * (target % 2 ? 1 : -1);
  const [x, y] = source === target ? [toX, toY - 54] : pointOn([fromX, fromY], [toX, toY], along);
  const text = (veto ? "veto" : signed(weight)) + (delay ? ` · t−${delay}` : "");
  return [wire, tag([x, y], text, look)];
}

function pointOn([fromX, fromY], [toX, toY], along) {
  const rest = 1 - along;
  const across = 1.5 * along * rest + along ** 3;
  const down = 1.5 * rest * along ** 2 + along ** 3;
  return [fromX + across * (toX - fromX), fromY + down * (toY - fromY)];
}

/** A label on a wire. */
export function tag([x, y], text, look) {
  const width = 14 + 7.5 * text.length;
  const box = svg("rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 10 });
  return svg("g", { class: ["tag", look] }, box, svg("text", { x, y }, text));
}

function drawNode({ name, threshold, outputs }, [x, y], value) {
  const isInput = threshold === null;
  const label = [...new Set([name, ...outputs])].join(" = ");
  return svg(
    "g",
    { class: ["node", value ? "on" : null, outputs.length > 0 && "output"] },
    svg("title", {}, label),
    isInput
      ? svg("rect", { x: x - 16, y: y - 16, width: 32, height: 32, rx: 8 })
      : svg("circle", { cx: x, cy: y, r: RADIUS }),
    svg("text", { x, y }, isInput ? value : `≥ ${signed(threshold)}`),
    svg("text", { x, y: y + (isInput ? 29 : 36), class: "name" }, clipped(label, 12)),
  );
}
