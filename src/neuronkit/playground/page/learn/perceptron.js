// The textbook rule, a step at a time, with its arithmetic.

import { button, checkbox, numberField, select } from "../shared/controls.js";
import { disclosure, fill, hint, html, paragraphs, svg } from "../shared/dom.js";
import { proofText } from "../shared/proof.js";
import { counted, signed } from "../shared/words.js";
import { createHistory } from "./history.js";

const SPEEDS = [
  [0, "Slow"],
  [1, "Normal"],
  [2, "Fast"],
];
const PAUSES = [2000, 650, 50];
const NAMES = ["w₁", "w₂", "bias"];

export function createPerceptron(settings, { board, catalogue, retrain, switchTo }) {
  const status = html("div", { class: "status" });
  const working = html("div", { class: "steps" });
  const verdict = html("div", {});
  const history = createHistory("Mistakes in each epoch");
  const set = (owner, name) => (value) => {
    owner[name] = value;
    retrain();
  };
  const epochs = { min: 1, max: catalogue.limits.PERCEPTRON_EPOCHS, step: 1 };
  const controls = [
    html(
      "div",
      { class: "row spread inline" },
      checkbox("Skip the points it gets right", settings.updatesOnly, set(settings, "updatesOnly")),
      select("Speed", SPEEDS, settings.speed, (speed) => (settings.speed = speed)),
    ),
    disclosure(
      "Learning rate and starting weights",
      html(
        "div",
        { class: "fields" },
        numberField("Learning rate", settings.rate, set(settings, "rate"), { min: 0.00001 }),
        numberField("Most epochs", settings.epochs, set(settings, "epochs"), epochs),
        NAMES.map((name, at) =>
          numberField(`Starting ${name}`, settings.start[at], set(settings.start, at)),
        ),
      ),
    ),
  ];

  async function train(cloud, send) {
    const asked = {
      cloud,
      rate: settings.rate,
      epochs: settings.epochs,
      start: [...settings.start],
    };
    const run = await send("perceptron", asked);
    if (!run) return undefined;
    const stops = settings.updatesOnly
      ? [...new Set([0, ...run.updates, run.steps])]
      : Array.from({ length: run.steps + 1 }, (_, step) => step);
    fill(verdict, run.proof && proofCallout(run.proof, () => switchTo("mlp")));
    history.element.hidden = false;
    return {
      last: stops.length - 1,
      pace: () => ({
        pause: PAUSES[settings.speed],
        stride: settings.speed === 2 ? Math.ceil(stops.length / 300) : 1,
      }),
      frame: (position, sendFrame) =>
        sendFrame("perceptron/step", { run: asked, step: stops[position] }),
      draw: (frame, position) => draw(cloud, run, frame, stops[position]),
    };
  }

  function draw(cloud, run, frame, step) {
    const { plane } = board;
    board.draw({
      shading: frame.boundary,
      lines: [plane.trace(frame.earlier, "earlier"), plane.trace(frame.boundary.line, "boundary")],
      wrong: frame.wrong,
      present: frame.point,
      extras: run.proof && proofShapes(plane, run.proof),
    });
    const where = step ? `Epoch ${frame.epoch}, point ${frame.point + 1}` : "Before learning";
    const slow =
      run.status === "separable" && !run.converged
        ? " A line exists, so enough epochs would find it."
        : "";
    fill(
      status,
      html("h2", {}, step === run.steps ? run.summary + slow : where),
      hint(`${frame.wrong.length} of ${counted(cloud.points.length, "point")} wrong`),
    );
    fill(working, step ? arithmetic(frame.working, frame.weights) : recipe(frame.weights));
    history.show({
      values: run.history.map((count, at) => [at + 1, count]),
      epoch: frame.epoch,
      bars: true,
    });
  }

  function clear(message) {
    fill(status, hint(message));
    fill(working);
    fill(verdict);
    history.element.hidden = true;
  }

  return { parts: [verdict, status, working, history.element, controls], train, clear };
}

const stage = (title, ...lines) =>
  html("div", {}, html("h3", {}, title), html("div", {}, paragraphs(lines)));
const strong = (value) => html("b", {}, signed(value));

function recipe(weights) {
  return [
    stage("Add up", "sum = w₁ × x₁ + w₂ × x₂ + bias"),
    stage("Decide", "Predict 1 if the sum is at least 0."),
    stage(
      "Correct",
      "Each weight moves by rate × (label − prediction) × its input.",
      ...NAMES.map((name, at) => [`${name} starts at `, strong(weights[at])]),
    ),
  ];
}

function arithmetic({ inputs, before, sum, prediction, label, rate, update }, weights) {
  const products = `${before[0]} × ${inputs[0]} + ${before[1]} × ${inputs[1]} + ${before[2]}`;
  const change = (name, at) => [
    signed(`${name} = ${before[at]} + ${update} × ${inputs[at]} = `),
    strong(weights[at]),
  ];
  return [
    stage("Add up", [signed(`sum = ${products} = `), strong(sum)]),
    stage("Decide", [
      `It is ${prediction ? "at least" : "below"} 0: predict `,
      strong(prediction),
      ". The label is ",
      strong(label),
      ".",
    ]),
    prediction === label
      ? stage(
          "Correct",
          "The prediction is right, so nothing changes.",
          ...NAMES.map((name, at) => [`${name} stays `, strong(weights[at])]),
        )
      : stage(
          "Correct",
          signed(
            `rate × (label − prediction) = ${rate} × (${label} − ${prediction}) = ${update.replace(/[()]/g, "")}`,
          ),
          ...NAMES.map(change),
        ),
  ];
}

function proofShapes(plane, { sides, point }) {
  const [x, y] = plane.at(point);
  return [
    plane.trace(sides[0], "hull quiet", "polygon"),
    plane.trace(sides[1], "hull firing", "polygon"),
    svg("path", { d: `M${x},${y - 9} l9,9 -9,9 -9,-9z`, class: "meeting" }),
  ];
}

function proofCallout(proof, onHiddenLayer) {
  const clash = proof.sides.every((points) => points.length === 1);
  const impossible = `Points of both classes lie at ◆, (${signed(proof.point.join(", "))}), so no model of these two inputs gets every point right.`;
  return html(
    "div",
    { class: "callout" },
    html("h2", {}, "No line can separate these points"),
    clash ? html("p", {}, impossible) : proofText(proof, "At ◆"),
    button("Add a hidden layer", onHiddenLayer, { class: "primary" }),
  );
}
