// Gradient descent, a point at a time, with its arithmetic: the delta rule on one unit, and
// backpropagation through two hidden units. A unit is its two weights and then its bias.

import { numberField, select } from "../shared/controls.js";
import { disclosure, el, hint } from "../shared/dom.js";
import { equals, factor, number } from "../shared/words.js";
import { curves, lines } from "./board.js";
import {
  history,
  pace,
  speedMenu,
  stage,
  steps,
  stepTitle,
  strong,
  WEIGHT_NAMES,
} from "./lesson.js";

const OUTPUTS = [
  ["identity", "The sum (ADALINE)"],
  ["sigmoid", "Sigmoid"],
];
const UNITS = ["h₁", "h₂", "output"];

const descent = {
  run: ({ start, activation, rate, epochs }, cloud) => ({
    cloud,
    units: start,
    activation,
    rate,
    epochs,
  }),
  questions: ["descent", "descent/step"],

  // A step is found by going over its own epoch again, from the weights that began it.
  reel(settings, run, { cloud, activation, rate }) {
    const count = cloud.points.length;
    const last = run.history.length * count;
    function at(position) {
      const epoch = Math.ceil(position / count);
      const done = Math.max(0, epoch - 1);
      const body = {
        cloud,
        units: run.starts[done],
        activation,
        rate,
        epoch,
        points: position - done * count,
      };
      return { body, ...pace(settings, last), isLast: position === last };
    }
    return { last, at };
  },

  controls({ start, activation, rate, epochs }, change, store) {
    const counts = { min: 1, max: store.catalogue.limits.DESCENT_EPOCHS, whole: true };
    const weight = (unit) => (name, at) => {
      const label = start.length > 1 ? `${UNITS[unit]}: ${name}` : `Starting ${name}`;
      const onChange = (value) =>
        change({ start: start.with(unit, start[unit].with(at, value)) }, label);
      return numberField(label, start[unit][at], onChange);
    };
    return [
      el(
        "div",
        { class: "row spread inline" },
        start.length === 1 &&
          select("Output", OUTPUTS, activation, (name) => change({ activation: name })),
        speedMenu(store),
      ),
      disclosure(
        "Learning rate and starting weights",
        {},
        el(
          "div",
          { class: "fields thirds" },
          start.map((_, unit) => WEIGHT_NAMES.map(weight(unit))),
          numberField("Learning rate", rate, (value) => change({ rate: value }), { min: 1e-9 }),
          numberField("Epochs", epochs, (value) => change({ epochs: value }), counts),
        ),
      ),
    ];
  },
};

function lesson({ run, frame, moment }, drawLines, working) {
  const values = run.history.map((loss, at) => [at + 1, loss]);
  return {
    title: moment.isLast ? `${stepTitle(frame)}: the end` : stepTitle(frame),
    layers: (plane) => ({ under: drawLines(plane, frame) }),
    working,
    parts: [
      history("Loss in each epoch", { values, epoch: frame.epoch, bars: values.length === 1 }),
      run.note && hint(run.note),
    ],
  };
}

export const deltaRule = {
  ...descent,
  title: "Delta rule",
  lede: "Every point moves the line, in proportion to how far the output is from its target.",
  defaults: {
    start: [[-0.5, 0.4, -0.15]],
    activation: "identity",
    rate: 0.1,
    epochs: 20,
    speed: 1,
  },
  show: (shown) =>
    lesson(shown, lines, shown.frame.working ? deltaStep(shown.frame) : deltaRecipe(shown.frame)),
};

export const backpropagation = {
  ...descent,
  title: "Backpropagation",
  lede: "The output’s error flows back along the wires, and tells every weight how to move.",
  defaults: {
    start: [
      [0.6, 0.4, -0.7],
      [0.8, 1, 0.2],
      [-1, 1.2, -0.3],
    ],
    activation: "sigmoid",
    rate: 2,
    epochs: 300,
    speed: 1,
  },
  show: (shown) =>
    lesson(shown, curves, shown.frame.working ? backStep(shown.frame) : backRecipe()),
};

/** `name = formula = value`, with ≈ if any of the formula's numbers is shown rounded. */
const worked = (name, formula, numbers, value) => [
  `${name} = ${formula} ${equals(numbers, value)} `,
  strong(value),
];

function sumOf(name, { before, inputs, sum }) {
  const [[x1, x2], [w1, w2, bias]] = [inputs.map(factor), before.map(factor)];
  return worked(name, `${w1} × ${x1} + ${w2} × ${x2} + ${bias}`, [...inputs, ...before], sum);
}

const sigmoidOf = (name, { sum, output }) => worked(name, `sigmoid(${number(sum)})`, sum, output);
const slopeOf = ({ output }) => `${factor(output)} × (1 − ${factor(output)})`;

/** The output unit's loss and delta. */
function errorOf(unit, { target, loss }, sigmoid) {
  const miss = `${number(unit.output)} − ${factor(target)}`;
  return [
    worked("loss", `½ × (${miss})²`, unit.output, loss),
    worked("δ", sigmoid ? `(${miss}) × ${slopeOf(unit)}` : miss, unit.output, unit.delta),
  ];
}

function deltaRecipe({ activation, weights: [weights] }) {
  const sigmoid = activation === "sigmoid";
  return steps(
    stage(
      "Add up",
      "sum = w₁ × x₁ + w₂ × x₂ + bias",
      `output = ${sigmoid ? "sigmoid(sum)" : "sum"}`,
    ),
    stage(
      "Compare",
      `The target is 1 for a blue point and ${sigmoid ? "0" : "−1"} for an orange one.`,
      `δ = ${sigmoid ? "(output − target) × output × (1 − output)" : "output − target"}`,
    ),
    stage(
      "Correct",
      "Each weight loses rate × δ × its input.",
      ...WEIGHT_NAMES.map((name, at) => [`${name} starts at `, strong(weights[at])]),
    ),
  );
}

function deltaStep({ activation, working, weights: [weights] }) {
  const {
    rate,
    units: [unit],
  } = working;
  const { before, inputs, delta } = unit;
  const sigmoid = activation === "sigmoid";
  const change = (name, at) => {
    const numbers = [before[at], rate, delta, inputs[at]];
    const [old, ...factors] = numbers.map(factor);
    return worked(name, `${old} − ${factors.join(" × ")}`, numbers, weights[at]);
  };
  return steps(
    stage(
      "Add up",
      sumOf(sigmoid ? "sum" : "output", unit),
      ...(sigmoid ? [sigmoidOf("output", unit)] : []),
    ),
    stage(
      "Compare",
      ["The target is ", strong(working.target), "."],
      ...errorOf(unit, working, sigmoid),
    ),
    stage("Correct", ...WEIGHT_NAMES.map(change)),
  );
}

const backRecipe = () =>
  steps(
    stage(
      "Forward",
      "Two hidden units read x₁ and x₂, and the output reads them. Each gives sigmoid(sum).",
    ),
    stage(
      "Backward",
      "The target is 1 for a blue point and 0 for an orange one.",
      "δ = (output − target) × output × (1 − output)",
      "δ of a hidden unit h = δ × its weight in the output × h × (1 − h)",
    ),
    stage("Correct", "A weight’s gradient is its unit’s δ × its input. It loses rate × gradient."),
  );

function backStep({ working, weights }) {
  const { units, rate } = working;
  const last = units.at(-1);
  const hiddenDelta = (unit, at) =>
    worked(
      `δ of ${UNITS[at]}`,
      `${factor(last.delta)} × ${factor(last.before[at])} × ${slopeOf(unit)}`,
      [last.delta, last.before[at], unit.output],
      unit.delta,
    );
  const cells = (tag, texts) =>
    el(
      "tr",
      {},
      texts.map((text) => el(tag, {}, text)),
    );
  const rows = units.flatMap(({ before, gradients }, unit) =>
    WEIGHT_NAMES.map((name, at) =>
      cells("td", [
        `${UNITS[unit]}: ${name}`,
        number(before[at]),
        number(gradients[at]),
        strong(weights[unit][at]),
      ]),
    ),
  );
  const head = el("thead", {}, cells("th", ["weight", "old ≈", "gradient ≈", "new ≈"]));
  const rule = `gradient = δ × input, and new = old − ${number(rate)} × gradient`;
  return steps(
    stage(
      "Forward",
      ...units.flatMap((unit, at) => [sumOf("sum", unit), sigmoidOf(UNITS[at], unit)]),
    ),
    stage("Backward", ...errorOf(last, working, true), ...units.slice(0, -1).map(hiddenDelta)),
    el(
      "div",
      {},
      el("h3", {}, "Correct"),
      el(
        "div",
        { class: "scrolls" },
        el("p", {}, rule),
        el("table", { class: "figures" }, head, el("tbody", {}, rows)),
      ),
    ),
  );
}
