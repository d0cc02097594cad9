// The Neuron view: set weights and a threshold by hand.

import { asOptions, button, choices, select, slider } from "../shared/controls.js";
import { el, heading, hint, panel, resultOf, row } from "../shared/dom.js";
import { key } from "../shared/plane.js";
import { side, signed } from "../shared/words.js";
import { anatomy } from "./anatomy.js";
import { linePlane, moved } from "./line-plane.js";

const OWN_STORY = "A neuron of your own. Click an input’s name to change it.";
const WEIGHTS = { min: -4, max: 4, step: 0.1 };
const THRESHOLDS = { min: -8, max: 8, step: 0.1 };

function preset(catalogue, name) {
  const { inputs, threshold } = catalogue.neurons[name];
  return { preset: name, inputs, threshold, axes: [0, 1] };
}

export const neuronView = { defaults: (catalogue) => preset(catalogue, "Bouncer"), draw };

function draw(store, catalogue) {
  const { inputs, threshold, axes, preset: chosen } = store.state;
  const picture = store.ask("neuron", { inputs, threshold, axes }, { overlap: true });
  const withInput = (at, changes) => inputs.with(at, { ...inputs[at], ...changes });
  const onInput = (at, changes, gesture) => store.edit({ inputs: withInput(at, changes) }, gesture);
  // The neuron is now the user's own.
  const depart = (changes, gesture) => store.edit({ ...changes, preset: null }, gesture);
  const onPoint = (values) =>
    store.edit({ inputs: inputs.map((input, at) => ({ ...input, value: values[at] ?? 0 })) });

  function addInput() {
    let number = inputs.length + 1;
    while (inputs.some((input) => input.name === `x${number}`)) number++;
    depart({ inputs: [...inputs, { name: `x${number}`, weight: 1, value: 0, most: 1 }] });
  }

  const sliders = el(
    "div",
    { class: "sliders" },
    inputs.map(({ name, weight }, at) =>
      slider(`Weight of ${name}`, weight, WEIGHTS, (value) =>
        depart({ inputs: withInput(at, { weight: value }) }, `weight ${at}`),
      ),
    ),
    slider("Threshold", threshold, THRESHOLDS, (value) =>
      depart({ threshold: value }, "threshold"),
    ),
    row(
      button("Add an input", addInput, { off: inputs.length >= catalogue.limits.NEURON_INPUTS }),
      button("Remove one", () => depart({ inputs: inputs.slice(0, -1), axes: [0, 1] }), {
        off: inputs.length < 2,
      }),
    ),
  );
  const presets = choices("Presets", asOptions(Object.keys(catalogue.neurons)), chosen, (name) =>
    store.edit(preset(catalogue, name)),
  );
  const story = el("p", { class: "story" }, catalogue.neurons[chosen]?.story ?? OWN_STORY);
  const legend = [key("firing", "fires"), key("quiet", "stays quiet"), "each with its sum"];
  return {
    model: picture.current?.model,
    fileName: "neuron",
    parts: [
      heading(
        "One neuron",
        "It weighs its inputs, adds them up, and fires if the sum reaches its threshold.",
      ),
      el("div", { class: "toolbar" }, presets, story),
      el(
        "div",
        { class: "columns wide-left" },
        panel(null, anatomy(inputs, picture, onInput), working(picture), sliders),
        panel(
          "A neuron is a line",
          lineHint(picture, depart),
          picture.last && linePlane(picture, { onDrag: depart, onPoint }),
          el("div", { class: "legend" }, legend),
          inputs.length > 2 && slice(store),
        ),
      ),
    ],
  };
}

/** Every number is in full: the weights as typed, and their sum as it would be on paper. */
function working(picture) {
  const look = { class: ["working", resultOf(picture)], role: "status" };
  if (!picture.last) return el("div", look);
  const { sum, fires } = picture.last;
  const { inputs, threshold } = picture.asked;
  const products = inputs.map(
    ({ weight, value }) => `${weight < 0 ? `(${weight})` : weight} × ${value}`,
  );
  const verdict = `${sum} is ${fires ? "at least" : "below"} the threshold ${threshold}`;
  return el(
    "div",
    look,
    el("p", {}, signed(`sum = ${products.join(" + ")} = ${sum}`)),
    el("p", { class: side(fires) }, signed(`${verdict}, so output = ${Number(fires)}`)),
  );
}

function lineHint({ asked, last }, depart) {
  const say = (text, action) => el("div", { class: "line-hint" }, hint(text), action);
  if (!last || last.boundary.line.length) {
    return say("Drag the line to move it, or a handle to turn it.");
  }
  if (!asked.axes.some((axis) => asked.inputs[axis]?.weight)) {
    return say("With no weight on either axis, there is no line.");
  }
  const [left, right, bottom, top] = last.box;
  const centred = moved(asked, { to: [(left + right) / 2, (bottom + top) / 2] });
  return say(
    "The line is off the plane.",
    button("Bring it back", () => depart(centred)),
  );
}

function slice(store) {
  const { inputs, axes } = store.state;
  const options = inputs.map((input, at) => [at, input.name]);
  const choice = (label, axis) =>
    select(label, options, axes[axis], (at) =>
      store.edit({ axes: at === axes[1 - axis] ? axes.toReversed() : axes.with(axis, at) }),
    );
  const held = inputs.filter((_, at) => !axes.includes(at));
  const values = held.map((input) => `${input.name} = ${input.value}`).join(", ");
  return el(
    "div",
    { class: "slice" },
    choice("Across", 0),
    choice("Up", 1),
    hint(`A slice at ${values}`),
  );
}
