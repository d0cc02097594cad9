// The neuron as a nerve cell: its inputs on the dendrites, its sum in the soma, its output on the axon.

import { button, stepper } from "../shared/controls.js";
import { fill, fitted, html, svg } from "../shared/dom.js";
import { marker } from "../shared/plane.js";
import { tag } from "../shared/wires.js";
import { signed } from "../shared/words.js";

const [ROW, LEAST_HEIGHT] = [70, 210];

export function createAnatomy({ onValue, onName }) {
  const inputs = html("div", { class: "inputs" });
  const cell = html("div", { class: "cell" });
  const showCell = fitted(cell, drawCell);
  const part = (name, role) => html("div", {}, html("b", {}, name), role);
  const parts = [part("Dendrites", "weighted inputs"), part("Soma", "sum"), part("Axon", "output")];

  let slots = [];

  function nameField({ name }, at) {
    const oninput = ({ target }) => onName(at, target.value.trim() || name);
    return html("input", {
      class: "name",
      value: name,
      oninput,
      "aria-label": `Name of input ${at + 1}`,
    });
  }

  function valueControl({ name, value, most }, at) {
    if (most > 1) return stepper(name, value, { min: 0, max: most }, (next) => onValue(at, next));
    const toggle = {
      role: "switch",
      "aria-checked": value > 0,
      "aria-label": name,
      "data-key": at,
    };
    return button(html("b", {}, value), () => onValue(at, value ? 0 : 1), toggle);
  }

  return {
    element: html(
      "div",
      { class: "anatomy" },
      html("div", { class: "parts" }, parts),
      inputs,
      cell,
    ),
    setInputs(newInputs) {
      slots = newInputs.map(() => html("div", {}));
      fill(
        inputs,
        newInputs.map((input, at) => html("div", {}, nameField(input, at), slots[at])),
      );
    },
    show(neuron) {
      if (neuron.inputs.length !== slots.length) return;
      neuron.inputs.forEach((input, at) => fill(slots[at], valueControl(input, at)));
      showCell(neuron);
    },
  };
}

function drawCell({ inputs, weights, threshold, sum, fires }, width) {
  const height = Math.max(LEAST_HEIGHT, ROW * inputs.length);
  const middle = height / 2 + 12;
  const radius = Math.min(50, width * 0.15);
  const [somaX, endX] = [width * 0.5, width - 24];
  const dendrites = inputs.map(({ value }, at) => {
    const y = middle + (at - (inputs.length - 1) / 2) * ROW;
    return drawDendrite(y, [somaX, middle], weights[at], value);
  });
  const sheathStart = somaX + radius + 14;
  const sheaths = Math.floor((endX - 30 - sheathStart) / 34);
  const description = `The sum is ${sum}, so the neuron ${fires ? "fires" : "stays quiet"}.`;
  return svg(
    "svg",
    { width, height: height + 8, role: "img", "aria-label": description, class: fires && "fires" },
    dendrites,
    svg("path", {
      d: `M${somaX},${middle - radius * 0.7} Q${somaX + radius},${middle - 3} ${sheathStart + 10},${middle - 3} H${endX} v6 H${sheathStart + 10} Q${somaX + radius},${middle + 3} ${somaX},${middle + radius * 0.7}`,
      class: "axon",
    }),
    Array.from({ length: sheaths }, (_, at) =>
      svg("rect", {
        x: sheathStart + 4 + 34 * at,
        y: middle - 8,
        width: 28,
        height: 16,
        rx: 8,
        class: "sheath",
      }),
    ),
    svg("circle", { cx: somaX, cy: middle, r: radius, class: "soma" }),
    svg(
      "g",
      { "font-size": radius * Math.min(0.62, 2.6 / String(sum).length) },
      svg("text", { x: somaX, y: middle, class: "sum" }, signed(sum)),
    ),
    svg(
      "text",
      { x: somaX - 0.3 * radius, y: middle + radius + 16, class: "caption threshold" },
      `threshold ${signed(threshold)}`,
    ),
    marker([endX, middle], fires, 21),
    svg("text", { x: endX, y: middle, class: "result" }, Number(fires)),
    svg("text", { x: endX, y: middle - 36, class: "caption" }, fires ? "fires" : "quiet"),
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
    svg("path", { d: `${upper} ${lower}`, class: ["dendrite", look] }),
    tag([somaX * 0.32, y], `× ${signed(weight)}`, look),
  ];
}
