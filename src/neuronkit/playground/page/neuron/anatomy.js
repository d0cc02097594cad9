// The neuron as a nerve cell: its inputs on the dendrites, its sum in the soma, its output on the axon.

import { button, entry, stepper } from "../shared/controls.js";
import { el, fitted, resultOf } from "../shared/dom.js";
import { marker } from "../shared/plane.js";
import { tag } from "../shared/wires.js";
import { signed } from "../shared/words.js";

const [ROW, LEAST_HEIGHT] = [70, 210];

/** The inputs follow the settings at once, and the cell follows Python's `picture` of them. */
export function anatomy(inputs, picture, onInput) {
  const part = (name, role) => el("div", {}, el("b", {}, name), role);
  const parts = [part("Dendrites", "weighted inputs"), part("Soma", "sum"), part("Axon", "output")];

  function nameField(at) {
    function parse(text) {
      const name = text.trim();
      if (!name) throw new Error("Give a name.");
      if (inputs.some((input, other) => other !== at && input.name === name)) {
        throw new Error("Name in use.");
      }
      return name;
    }
    const rename = (name) => onInput(at, { name }, `name ${at}`);
    const options = { parse, attributes: { class: "name" } };
    return entry(`Name of input ${at + 1}`, inputs[at].name, rename, options);
  }

  function valueControl({ name, value, most }, at) {
    const change = (next) => onInput(at, { value: next });
    if (most > 1) return stepper(name, value, { min: 0, max: most }, change);
    const toggle = { role: "switch", "aria-checked": value > 0, "aria-label": name };
    return button(el("b", {}, value), () => change(value ? 0 : 1), toggle);
  }

  const controls = inputs.map((input, at) => el("div", {}, nameField(at), valueControl(input, at)));
  const cell = (width) => picture.last && drawCell(picture.asked, picture.last, width);
  return el(
    "div",
    { class: "anatomy" },
    el("div", { class: "parts" }, parts),
    el("div", { class: "inputs" }, controls),
    fitted(["cell", resultOf(picture)], cell),
  );
}

function drawCell({ inputs, threshold }, { sum, fires }, width) {
  const height = Math.max(LEAST_HEIGHT, ROW * inputs.length);
  const middle = height / 2 + 12;
  const radius = Math.min(50, width * 0.15);
  const [somaX, endX] = [width * 0.5, width - 24];
  const dendrites = inputs.map(({ weight, value }, at) => {
    const y = middle + (at - (inputs.length - 1) / 2) * ROW;
    return drawDendrite(y, [somaX, middle], weight, value);
  });
  const sheathStart = somaX + radius + 14;
  const sheaths = Math.floor((endX - 30 - sheathStart) / 34);
  const description = `The sum is ${sum}, so the neuron ${fires ? "fires" : "stays quiet"}.`;
  return el(
    "svg",
    { width, height: height + 8, role: "img", "aria-label": description, class: fires && "fires" },
    dendrites,
    el("path", {
      d: `M${somaX},${middle - radius * 0.7} Q${somaX + radius},${middle - 3} ${sheathStart + 10},${middle - 3} H${endX} v6 H${sheathStart + 10} Q${somaX + radius},${middle + 3} ${somaX},${middle + radius * 0.7}`,
      class: "axon",
    }),
    Array.from({ length: sheaths }, (_, at) =>
      el("rect", {
        x: sheathStart + 4 + 34 * at,
        y: middle - 8,
        width: 28,
        height: 16,
        rx: 8,
        class: "sheath",
      }),
    ),
    el("circle", { cx: somaX, cy: middle, r: radius, class: "soma" }),
    el(
      "g",
      { "font-size": radius * Math.min(0.62, 2.6 / String(sum).length) },
      el("text", { x: somaX, y: middle, class: "sum" }, signed(sum)),
    ),
    el(
      "text",
      { x: somaX - 0.3 * radius, y: middle + radius + 16, class: "caption threshold" },
      `threshold ${signed(threshold)}`,
    ),
    marker([endX, middle], fires, 21),
    el("text", { x: endX, y: middle, class: "result" }, Number(fires)),
    el("text", { x: endX, y: middle - 36, class: "caption" }, fires ? "fires" : "quiet"),
  );
}

/** It thickens towards the soma, and with the size of its weight. */
function drawDendrite(y, [somaX, middle], weight, value) {
  const thin = 1 + 0.7 * Math.min(Math.abs(weight), 4);
  const thick = 3 * thin + 3;
  const bend = somaX * 0.72;
  const upper = `M0,${y - thin} C${bend},${y - thin} ${bend},${y - thin} ${somaX},${middle - thick}`;
  const lower = `V${middle + thick} C${bend},${y + thin} ${bend},${y + thin} 0,${y + thin}`;
  const look = [
    weight > 0 && "excites",
    weight < 0 && "inhibits",
    value > 0 && weight !== 0 && "live",
  ];
  return [
    el("path", { d: `${upper} ${lower}`, class: ["dendrite", look] }),
    tag([somaX * 0.32, y], `× ${signed(weight)}`, look),
  ];
}
