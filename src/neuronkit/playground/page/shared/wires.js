// The wires of a diagram, each with its weight wherever there is most room for it.

import { el } from "./dom.js";
import { signed } from "./words.js";

const SPOTS = [0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18, 0.1];
const MOST_LABELLED = 70;

/** A label on a wire. */
export function tag([x, y], text, look) {
  const width = 13 + 7.2 * text.length;
  const box = el("rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 10 });
  return el("g", { class: ["tag", look] }, box, el("text", { x, y }, text));
}

/** Each route runs from a link's source to its target. `nodes` are places to keep clear of. */
export function drawWires(links, routes, nodes, arriving) {
  const curves = routes.map(curvesOf);
  const spots = curves.map((pieces) => SPOTS.map((along) => pointOn(pieces.at(-1), along)));
  const taken = nodes.flatMap(([x, y]) => [-14, 14, 35].map((down) => [x, y + down]));
  const allDelayed = links.every((link) => link.delay === 1);
  const looks = links.map((link) => [
    link.weight > 0 ? "excites" : "inhibits",
    arriving(link) && "live",
  ]);

  function label({ weight, veto, delay }, at) {
    const text = (veto ? "veto" : signed(weight)) + (delay && !allDelayed ? `, t−${delay}` : "");
    const others = spots.toSpliced(at, 1).flat();
    const room = (spot) =>
      5 * clearance(spot, taken, 34 + 4 * text.length, 24) + clearance(spot, others, 14, 14);
    const rooms = spots[at].map(room);
    taken.push(spots[at][rooms.indexOf(Math.max(...rooms))]);
    return tag(taken.at(-1), text, looks[at]);
  }

  const outline = (pieces) =>
    `M${pieces[0][0]} ${pieces.map((piece) => `C${piece.slice(1).join(" ")}`).join(" ")}`;
  return [
    curves.map((pieces, at) => el("path", { d: outline(pieces), class: ["wire", looks[at]] })),
    curves.map((pieces, at) => arrowhead(pieces.at(-1), looks[at])),
    links.length <= MOST_LABELLED && links.map(label),
  ];
}

/** Bézier pieces, of four points each. */
function curvesOf(route) {
  const [[fromX, fromY], [toX, toY]] = route.slice(-2);
  if (fromX === toX && fromY === toY) {
    return [[route[0], [toX + 56, toY - 78], [toX - 56, toY - 78], route[1]]];
  }
  if (toX <= fromX) return [[route[0], [fromX + 10, fromY + 70], [toX + 50, toY + 50], route[1]]];
  return route.slice(1).map(([x, y], at) => {
    const [lastX, lastY] = route[at];
    const middle = (lastX + x) / 2;
    const arrival = at === route.length - 2 ? (lastY + y) / 2 : y;
    return [route[at], [middle, lastY], [middle, arrival], [x, y]];
  });
}

function pointOn(piece, along) {
  const rest = 1 - along;
  const shares = [rest ** 3, 3 * rest ** 2 * along, 3 * rest * along ** 2, along ** 3];
  return [0, 1].map((axis) => piece.reduce((sum, point, at) => sum + shares[at] * point[axis], 0));
}

/** It sits where the wire meets the rim of its neuron. */
function arrowhead(piece, look) {
  const [endX, endY] = piece[3];
  let along = 1;
  let [x, y] = piece[3];
  while (Math.hypot(endX - x, endY - y) < 28 && along > 0.5)
    [x, y] = pointOn(piece, (along -= 0.005));
  const degrees = (Math.atan2(endY - y, endX - x) * 180) / Math.PI;
  const transform = `translate(${x} ${y}) rotate(${degrees})`;
  return el("path", { d: "M5,0 -4,-4.5 -4,4.5z", transform, class: ["arrowhead", look] });
}

/** 1 for a spot with nothing within this far across and up, and less the nearer anything is. */
function clearance([x, y], others, across, up) {
  const gap = ([otherX, otherY]) =>
    Math.max(Math.abs(x - otherX) / across, Math.abs(y - otherY) / up);
  return Math.min(1, ...others.map(gap));
}
