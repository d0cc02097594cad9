// The neuron's line, which can be dragged, over the points that its inputs can reach.

import { fill, svg } from "../shared/dom.js";
import { createPlane, marker } from "../shared/plane.js";
import { signed } from "../shared/words.js";

export function createLinePlane({ onDrag, onPoint }) {
  const plane = createPlane("The neuron's line. The sliders move it too.");
  const hold = (move) => (event) => {
    event.preventDefault();
    plane.surface.setPointerCapture(event.pointerId);
    const start = shown;
    plane.surface.onpointermove = (moved) => onDrag(start, { ...move, to: plane.pointer(moved) });
  };
  let shown;
  plane.surface.onlostpointercapture = () => (plane.surface.onpointermove = null);
  plane.element.classList.add("draggable");

  function handles({ inputs, axes }, { weights, boundary: { line } }) {
    if (!line.length || inputs.length < 2) return [];
    const along = (share) => line[0].map((start, axis) => start + share * (line[1][axis] - start));
    const ends = [along(0.05), along(0.95)];
    return ends.map(([x, y], at) => {
      const pivot = ends[1 - at];
      const left = weights[axes[0]] * (pivot[1] - y) + weights[axes[1]] * (x - pivot[0]) > 0;
      const rings = [plane.ring([x, y], 22, "reach"), plane.ring([x, y], 8, "knob")];
      return svg("g", { class: "handle", onpointerdown: hold({ pivot, left }) }, rings);
    });
  }

  function point({ inputs, axes }, [values, sum, fires]) {
    const place = axes.map((axis) => values[axis]);
    const [x, y] = plane.at(place);
    const present = inputs.every((input, at) => input.value === values[at]);
    return svg(
      "g",
      { class: ["point", fires ? "light" : null], onclick: () => onPoint(values) },
      present && plane.ring(place, 25, "present"),
      marker([x, y], fires, 17),
      svg("text", { x, y, class: String(sum).length > 3 && "small" }, signed(+sum.toPrecision(3))),
    );
  }

  return {
    element: plane.element,
    show(neuron, picture) {
      shown = neuron;
      plane.frame(
        picture.box,
        neuron.axes.map((axis) => neuron.inputs[axis]?.name ?? ""),
        1,
      );
      plane.shade(picture.boundary);
      const [line, grip] = ["boundary", "grip"].map((look) =>
        plane.trace(picture.boundary.line, look),
      );
      grip.onpointerdown = hold({});
      fill(plane.lines, line, grip);
      fill(
        plane.points,
        picture.points.map((one) => point(neuron, one)),
      );
      fill(plane.overlay, handles(neuron, picture));
    },
  };
}
