// The points on their plane. Click, or use the arrow keys and Enter, to place and erase them.

import { choices } from "../shared/controls.js";
import { el, hint } from "../shared/dom.js";
import { key, marker, planeOf } from "../shared/plane.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const [CURSOR_STEPS, ERASER_REACH] = [20, 22];

export const BOARD = { tool: "firing", cursor: [CURSOR_STEPS / 2, CURSOR_STEPS / 2] };

/** Without `onPoints` the points cannot be changed. `lesson` is drawn over them, if there is one. */
export function board(store, { shown, onPoints }, lesson) {
  const { points, box, names, labels } = shown;
  const { frame, cloud: learned, look, layers } = lesson ?? {};
  const { tool, cursor } = store.state;
  const plane = planeOf(box);
  const radius = points.length <= 8 ? 11 : points.length <= 150 ? 6.5 : 4;
  const cursorPlace = plane.within(cursor.map((steps) => steps / CURSOR_STEPS));

  function applyTool(place) {
    if (tool === "erase") return erase(place);
    // A hundredth of the plane or so is as exact as a click, and keeps the arithmetic short.
    const rounded = place.map((value, axis) => {
      const span = box[2 * axis + 1] - box[2 * axis];
      return +value.toFixed(Math.max(0, 2 - Math.floor(Math.log10(span))));
    });
    return onPoints([...points, [...rounded, Number(tool === "firing")]]);
  }

  function erase(place) {
    const [x, y] = plane.at(place);
    const distances = points.map(plane.at).map((point) => Math.hypot(point[0] - x, point[1] - y));
    const nearest = distances.indexOf(Math.min(ERASER_REACH, ...distances));
    if (nearest >= 0) onPoints(points.toSpliced(nearest, 1));
  }

  function onkeydown(event) {
    const arrow = ARROWS[event.key];
    if (!arrow && event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    const step = (steps, axis) => Math.max(0, Math.min(CURSOR_STEPS, steps + arrow[axis]));
    if (arrow) store.set({ cursor: cursor.map(step) });
    else applyTool(cursorPlace);
  }

  const tools = [
    ["firing", key("firing", `Add ${labels[1]}`)],
    ["quiet", key("quiet", `Add ${labels[0]}`)],
    ["erase", "Erase"],
  ];
  const attributes = onPoints
    ? {
        role: "application",
        tabindex: 0,
        onkeydown,
        "aria-label": "The points. Arrow keys move a cursor, and Enter places or erases a point.",
      }
    : { "aria-label": "The file's rows as points" };
  const { under, over } = frame ? layers(plane) : {};
  const wrong = frame?.wrong.map((at) => plane.ring(learned.points[at], radius * 1.2 + 2, "wrong"));
  const present = learned?.points[frame.point];
  const spotlight = present && [
    plane.ring(present, radius + 14, "spotlight"),
    marker(plane.at(present), present[2], radius + 3),
  ];
  return el(
    "div",
    { class: "stack" },
    el(
      "div",
      { class: "row spread" },
      onPoints
        ? choices("A click will", tools, tool, (chosen) => store.set({ tool: chosen }), "segments")
        : el("div", { class: "legend classes" }, key("firing", labels[1]), key("quiet", labels[0])),
      el(
        "div",
        { class: "legend" },
        frame?.earlier && key("before", "last line"),
        frame?.point !== undefined && key("spotlight", "current"),
        key("wrong", "wrong"),
      ),
    ),
    plane.draw(
      {
        names,
        firing: frame?.boundary?.firing,
        shades: frame?.shades,
        shadeLook: look,
        look: points.length > 150 && "crowded",
        attributes,
      },
      el("g", { class: look }, under, wrong),
      el(
        "g",
        { class: "points" },
        points.map((point) => marker(plane.at(point), point[2], radius)),
      ),
      el("g", { class: look }, over, spotlight),
      onPoints && [
        el("g", { class: "cursor" }, plane.ring(cursorPlace, 10, "present")),
        plane.area("target", { onclick: (event) => applyTool(plane.pointer(event)) }),
      ],
    ),
    !onPoints && hint("These points are the file’s rows, so clicking changes nothing."),
  );
}

/** One neuron's line, with the one before this step. */
export const lines = (plane, { earlier, boundary }) => [
  plane.trace(earlier, "earlier"),
  plane.trace(boundary.line, "boundary"),
];

/** Each hidden unit's line, of which one may be `lit`, and the boundary that they make together. */
export const curves = (plane, frame, lit) => [
  frame.units.map((unit) => plane.trace(unit.line, ["unit-line", unit.name === lit && "lit"])),
  frame.curves.map((curve) => plane.trace(curve, "boundary")),
];
