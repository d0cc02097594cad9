// The textbook rule, a step at a time, with its arithmetic.

import { button, checkbox, numberField } from "../shared/controls.js";
import { disclosure, el } from "../shared/dom.js";
import { proofText } from "../shared/proof.js";
import { equals, factor, number } from "../shared/words.js";
import { lines } from "./board.js";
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

export const perceptron = {
  title: "Perceptron",
  lede: "Each time it gets a point wrong, a perceptron nudges its line. Press play.",
  defaults: { rate: 0.1, epochs: 100, start: [-0.5, 0.4, -0.15], updatesOnly: true, speed: 1 },
  run: ({ rate, epochs, start }, cloud) => ({ cloud, rate, epochs, start }),
  questions: ["perceptron", "perceptron/step"],

  reel(settings, run, asked) {
    const stops = settings.updatesOnly && [...new Set([0, ...run.updates, run.steps])];
    const last = stops ? stops.length - 1 : run.steps;
    const at = (position) => ({
      body: { ...asked, step: stops ? stops[position] : position },
      ...pace(settings, last),
    });
    return { last, at };
  },

  show({ run, frame, store }) {
    const slow = run.status === "separable" && !run.converged;
    const summary = run.summary + (slow ? " A line exists, so enough epochs would find it." : "");
    const values = run.history.map((count, at) => [at + 1, count]);
    const addLayer = () => store.edit({ learner: "mlp", position: 0, playing: true });
    return {
      title: frame.step === run.steps ? summary : stepTitle(frame),
      layers: (plane) => ({
        under: lines(plane, frame),
        over: run.proof && proofShapes(plane, run.proof),
      }),
      verdict: run.proof && proofCallout(run.proof, addLayer),
      working: frame.working ? arithmetic(frame.working, frame.weights) : recipe(frame.weights),
      parts: history("Mistakes in each epoch", { values, epoch: frame.epoch, bars: true }),
    };
  },

  controls({ rate, epochs, start, updatesOnly }, change, store) {
    const counts = { min: 1, max: store.catalogue.limits.PERCEPTRON_EPOCHS, whole: true };
    const weight = (name, at) =>
      numberField(`Starting ${name}`, start[at], (value) =>
        change({ start: start.with(at, value) }, name),
      );
    return [
      el(
        "div",
        { class: "row spread inline" },
        checkbox("Skip the points it gets right", updatesOnly, (on) => change({ updatesOnly: on })),
        speedMenu(store),
      ),
      disclosure(
        "Learning rate and starting weights",
        {},
        el(
          "div",
          { class: "fields" },
          numberField("Learning rate", rate, (value) => change({ rate: value }), { min: 0.00001 }),
          numberField("Most epochs", epochs, (value) => change({ epochs: value }), counts),
          WEIGHT_NAMES.map(weight),
        ),
      ),
    ];
  },
};

const recipe = (weights) =>
  steps(
    stage("Add up", "sum = w₁ × x₁ + w₂ × x₂ + bias"),
    stage("Decide", "Predict 1 if the sum is at least 0."),
    stage(
      "Correct",
      "Each weight moves by rate × (label − prediction) × its input.",
      ...WEIGHT_NAMES.map((name, at) => [`${name} starts at `, strong(weights[at])]),
    ),
  );

function arithmetic({ inputs, before, sum, prediction, label, rate, update }, weights) {
  const [[x1, x2], [w1, w2, bias]] = [inputs.map(factor), before.map(factor)];
  const change = (name, at) => [
    `${name} = ${factor(before[at])} + ${factor(update)} × ${factor(inputs[at])} `,
    `${equals(before[at], update, inputs[at], weights[at])} `,
    strong(weights[at]),
  ];
  const correction =
    prediction === label
      ? [
          "The prediction is right, so nothing changes.",
          ...WEIGHT_NAMES.map((name, at) => [`${name} stays `, strong(weights[at])]),
        ]
      : [
          `rate × (label − prediction) = ${number(rate)} × (${label} − ${prediction}) = ${number(update)}`,
          ...WEIGHT_NAMES.map(change),
        ];
  return steps(
    stage("Add up", [
      `sum = ${w1} × ${x1} + ${w2} × ${x2} + ${bias} ${equals(inputs, before, sum)} `,
      strong(sum),
    ]),
    stage("Decide", [
      `It is ${prediction ? "at least" : "below"} 0: predict `,
      strong(prediction),
      ". The label is ",
      strong(label),
      ".",
    ]),
    stage("Correct", ...correction),
  );
}

function proofShapes(plane, { sides, point }) {
  const [x, y] = plane.at(point);
  return [
    plane.trace(sides[0], "hull quiet", "polygon"),
    plane.trace(sides[1], "hull firing", "polygon"),
    el("path", { d: `M${x},${y - 9} l9,9 -9,9 -9,-9z`, class: "meeting" }),
  ];
}

function proofCallout(proof, onHiddenLayer) {
  const clash = proof.sides.every((points) => points.length === 1);
  const impossible = `Points of both classes lie at ◆, (${proof.point.map(number).join(", ")}), so no model of these two inputs gets every point right.`;
  return el(
    "div",
    { class: "callout" },
    el("h2", {}, "No line can separate these points"),
    clash ? el("p", {}, impossible) : proofText(proof, "At ◆"),
    button("Add a hidden layer", onHiddenLayer, { class: "primary" }),
  );
}
