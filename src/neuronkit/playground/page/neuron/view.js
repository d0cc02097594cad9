// The Neuron view: set weights and a threshold by hand.

import { asOptions, button, choices, select, slider } from "../shared/controls.js";
import { fill, heading, hint, html, panel, row } from "../shared/dom.js";
import { key } from "../shared/plane.js";
import { ask } from "../shared/requests.js";
import { side, signed } from "../shared/words.js";
import { createAnatomy } from "./anatomy.js";
import { createLinePlane } from "./line-plane.js";

const OWN_STORY = "A neuron of your own. Click an input’s name to change it.";
const WEIGHTS = { min: -4, max: 4, step: 0.1 };
const THRESHOLDS = { min: -8, max: 8, step: 0.1 };

export function neuronView({ saved, catalogue, channel }) {
  const preset = (name) => {
    const { inputs, threshold } = structuredClone(catalogue.neurons[name]);
    return { preset: name, inputs, threshold, axes: [0, 1] };
  };
  const settings = { ...preset("Bouncer"), ...saved };
  const send = channel({ overlapping: true });
  const neuron = () => ({
    inputs: settings.inputs,
    threshold: settings.threshold,
    axes: settings.axes,
  });

  const presets = choices(
    "Presets",
    asOptions(Object.keys(catalogue.neurons)),
    settings.preset,
    (name) => {
      Object.assign(settings, preset(name));
      rebuild();
    },
  );
  const story = html("p", { class: "story" });
  const anatomy = createAnatomy({
    onValue: (at, value) => setValues({ [at]: value }),
    onName: rename,
  });
  const plane = createLinePlane({ onDrag: drag, onPoint: setValues });
  const working = html("div", { class: "working", role: "status" });
  const controls = html("div", { class: "sliders" });
  const slice = html("div", { class: "slice" });
  let sliders = [];

  function setValues(values) {
    settings.inputs.forEach((input, at) => (input.value = values[at] ?? input.value));
    update();
  }

  function rename(at, name) {
    settings.inputs[at].name = name;
    buildSliders();
    update();
  }

  /** The neuron is now the user's own. */
  function depart() {
    settings.preset = null;
    presets.set(null);
    story.textContent = OWN_STORY;
  }

  function resize(inputs) {
    Object.assign(settings, { inputs, axes: [0, 1] });
    depart();
    rebuild();
  }

  function addInput() {
    const names = settings.inputs.map((input) => input.name);
    let number = names.length + 1;
    while (names.includes(`x${number}`)) number++;
    resize([...settings.inputs, { name: `x${number}`, weight: 1, value: 0, most: 1 }]);
  }

  async function drag(start, move) {
    const { inputs } = settings;
    const picture = await send("neuron", { ...start, drag: move });
    if (!picture || inputs !== settings.inputs) return;
    inputs.forEach((input, at) => (input.weight = picture.weights[at]));
    settings.threshold = picture.threshold;
    [...picture.weights, picture.threshold].forEach((value, at) => sliders[at].set(value));
    depart();
    draw(structuredClone(neuron()), picture);
  }

  function rebuild() {
    story.textContent = catalogue.neurons[settings.preset]?.story ?? OWN_STORY;
    anatomy.setInputs(settings.inputs);
    buildSliders();
    update();
  }

  function buildSliders() {
    const { inputs } = settings;
    const setter = (owner, name) => (value) => {
      owner[name] = value;
      depart();
      update();
    };
    sliders = [
      ...inputs.map((input) =>
        slider(`Weight of ${input.name}`, input.weight, WEIGHTS, setter(input, "weight")),
      ),
      slider("Threshold", settings.threshold, THRESHOLDS, setter(settings, "threshold")),
    ];
    const full = inputs.length >= catalogue.limits.NEURON_INPUTS;
    fill(
      controls,
      sliders,
      row(
        button("Add an input", addInput, { disabled: full, "data-key": "add" }),
        button("Remove one", () => resize(inputs.slice(0, -1)), {
          disabled: inputs.length < 2,
          "data-key": "remove",
        }),
      ),
    );
  }

  async function update() {
    const asked = structuredClone(neuron());
    const picture = await send("neuron", asked);
    if (picture) draw(asked, picture);
  }

  function axisChoice(label, axis) {
    const options = settings.inputs.map((input, at) => [at, input.name]);
    return select(label, options, settings.axes[axis], (at) => {
      if (settings.axes.includes(at)) settings.axes.reverse();
      settings.axes[axis] = at;
      update();
    });
  }

  function draw(asked, picture) {
    const [sum, verdict] = signed(picture.working).split("\n");
    fill(working, html("p", {}, sum), html("p", { class: side(picture.fires) }, verdict));
    anatomy.show({ ...asked, ...picture });
    plane.show(asked, picture);
    const held = asked.inputs.filter((_, at) => !asked.axes.includes(at));
    const values = held.map((input) => `${input.name} = ${input.value}`).join(", ");
    fill(
      slice,
      held.length > 0 && [
        axisChoice("Across", 0),
        axisChoice("Up", 1),
        hint(`A slice at ${values}`),
      ],
    );
  }

  rebuild();
  return {
    settings: () => settings,
    model: () => ask("neuron/model", neuron()),
    fileName: () => "neuron",
    parts: [
      heading(
        "One neuron",
        "It weighs its inputs, adds them up, and fires if the sum reaches its threshold.",
      ),
      html("div", { class: "toolbar" }, presets, story),
      html(
        "div",
        { class: "columns wide-left" },
        panel(null, anatomy.element, working, controls),
        panel(
          "A neuron is a line",
          hint("Drag the line to move it, or a handle to turn it."),
          plane.element,
          html(
            "div",
            { class: "legend" },
            key("firing", "fires"),
            key("quiet", "stays quiet"),
            "each with its sum",
          ),
          slice,
        ),
      ),
    ],
  };
}
