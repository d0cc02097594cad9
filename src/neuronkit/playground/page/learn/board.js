// The points on their plane. Click, or use the arrow keys and Enter, to place and erase them.

import { choices } from "../shared/controls.js";
import { fill, html, svg } from "../shared/dom.js";
import { createPlane, key, marker } from "../shared/plane.js";
import { clipped } from "../shared/words.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const [CURSOR_STEPS, ERASER_REACH] = [20, 22];

export function createBoard(onEdit) {
  const plane = createPlane(
    "The points. Arrow keys move a cursor, and Enter places or erases a point.",
  );
  const tools = html("div", { class: "row spread" });
  const cursor = svg("g", { class: "cursor" });
  let cloud;
  let tool = "firing";
  let cursorAt = [CURSOR_STEPS / 2, CURSOR_STEPS / 2];
  const radius = () => (cloud.points.length <= 8 ? 11 : cloud.points.length <= 150 ? 6.5 : 4);
  const cursorPlace = () => plane.within(cursorAt.map((steps) => steps / CURSOR_STEPS));

  function applyTool(place) {
    if (!cloud) return;
    if (tool === "erase") return erase(place);
    // A hundredth of the plane or so is as exact as a click, and keeps the arithmetic short.
    const rounded = place.map((value, axis) => {
      const span = cloud.box[2 * axis + 1] - cloud.box[2 * axis];
      return +value.toFixed(Math.max(0, 2 - Math.floor(Math.log10(span))));
    });
    onEdit({ ...cloud, points: [...cloud.points, [...rounded, Number(tool === "firing")]] });
  }

  function erase(place) {
    const [x, y] = plane.at(place);
    const distances = cloud.points
      .map(plane.at)
      .map((point) => Math.hypot(point[0] - x, point[1] - y));
    const nearest = distances.indexOf(Math.min(ERASER_REACH, ...distances));
    if (nearest >= 0) onEdit({ ...cloud, points: cloud.points.toSpliced(nearest, 1) });
  }

  const drawCursor = () => fill(cursor, plane.ring(cursorPlace(), 10, "present"));
  const target = plane.area("target");
  target.addEventListener("click", (event) => applyTool(plane.pointer(event)));
  plane.surface.append(cursor, target);
  plane.surface.setAttribute("tabindex", 0);
  plane.surface.setAttribute("role", "application");
  plane.surface.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow && event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    if (!arrow) return applyTool(cursorPlace());
    cursorAt = cursorAt.map((steps, axis) =>
      Math.max(0, Math.min(CURSOR_STEPS, steps + arrow[axis])),
    );
    drawCursor();
  });

  return {
    element: html("div", { class: "stack" }, tools, plane.element),
    plane,
    show(newCloud) {
      cloud = newCloud;
      const options = [
        ["firing", key("firing", `Add ${clipped(cloud.labels[1], 10)}`)],
        ["quiet", key("quiet", `Add ${clipped(cloud.labels[0], 10)}`)],
        ["erase", "Erase"],
      ];
      const legend = html(
        "div",
        { class: "legend" },
        key("before", "last line"),
        key("spotlight", "current"),
        key("wrong", "wrong"),
      );
      fill(
        tools,
        choices("A click will", options, tool, (chosen) => (tool = chosen), "segments"),
        legend,
      );
      plane.element.classList.toggle("crowded", cloud.points.length > 150);
      plane.frame(cloud.box, cloud.names);
      fill(
        plane.points,
        cloud.points.map((point) => marker(plane.at(point), point[2], radius())),
      );
      drawCursor();
    },
    /** `wrong` and `present` are positions among the points. */
    draw({ shading, lines, wrong, present, extras }) {
      const ring = (at) => plane.ring(cloud.points[at], radius() * 1.2 + 2, "wrong");
      const point = cloud.points[present];
      const spotlight = point && [
        plane.ring(point, radius() + 14, "spotlight"),
        marker(plane.at(point), point[2], radius() + 3),
      ];
      plane.shade(shading);
      fill(plane.lines, lines, wrong.map(ring));
      fill(plane.overlay, extras, spotlight);
    },
    clear() {
      plane.shade({});
      fill(plane.lines);
      fill(plane.overlay);
    },
  };
}
