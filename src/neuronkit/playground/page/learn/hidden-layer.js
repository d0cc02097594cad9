// A network with a hidden layer: each hidden unit draws a line, and the output blends them.

import { button, numberField, select } from "../shared/controls.js";
import { fill, hint, html, svg } from "../shared/dom.js";
import { paint } from "../shared/plane.js";
import { counted, signed } from "../shared/words.js";
import { createHistory } from "./history.js";

const TITLES = { relu: "ReLU", leaky_relu: "leaky ReLU", identity: "none (linear)" };

export function createHiddenLayer(settings, { board, catalogue, retrain }) {
  const status = html("div", { class: "status" });
  const tiles = html("div", { class: "tiles" });
  const history = createHistory("Loss against epochs");
  const set = (name) => (value) => {
    settings[name] = value;
    retrain();
  };
  const { HIDDEN_UNITS, MLP_EPOCHS } = catalogue.limits;
  const sizes = Array.from({ length: HIDDEN_UNITS }, (_, at) => [at + 1, at + 1]);
  const activations = catalogue.activations.map((name) => [name, TITLES[name] ?? name]);
  const controls = html(
    "div",
    { class: "fields" },
    select("Hidden units", sizes, settings.units, set("units")),
    select("Activation", activations, settings.activation, set("activation")),
    numberField("Learning rate", settings.rate, (rate) => rate > 0 && set("rate")(rate)),
    numberField("Epochs", settings.epochs, set("epochs"), { min: 1, max: MLP_EPOCHS, step: 1 }),
  );
  const restart = html(
    "div",
    { class: "row spread" },
    hint("Stuck? Other random weights may do better."),
    button("New start", () => set("seed")(settings.seed + 1)),
  );

  async function train(cloud, send) {
    const frames = await send("mlp", { cloud, ...settings });
    if (!frames) return undefined;
    history.element.hidden = false;
    return {
      last: frames.length - 1,
      pace: () => ({ pause: 60 }),
      async frame(position, sendFrame) {
        const picture = await sendFrame("mlp/epoch", { cloud, model: frames[position].model });
        return picture && { ...frames[position], ...picture };
      },
      draw: (frame) => draw(cloud, frames, frame),
    };
  }

  function draw(cloud, frames, frame) {
    const { plane } = board;
    const unitLines = frame.units.map((unit) => plane.trace(unit.line, "unit-line"));
    const curves = frame.curves.map((curve) => plane.trace(curve, "boundary"));
    board.draw({ shading: frame, lines: [unitLines, curves], wrong: frame.wrong });
    const wrong = `${frame.wrong.length} of ${counted(cloud.points.length, "point")} wrong`;
    fill(
      status,
      html("h2", {}, `Epoch ${frame.epoch}`),
      hint(`${wrong}, loss ${frame.loss.toFixed(3)}`),
    );
    fill(
      tiles,
      frame.units.map((unit, at) => tile(unit, cloud.box, unitLines[at])),
    );
    history.show({ values: frames.map(({ epoch, loss }) => [epoch, loss]), epoch: frame.epoch });
  }

  function clear(message) {
    fill(status, hint(message));
    fill(tiles);
    history.element.hidden = true;
  }

  const about = hint(
    "Each hidden unit draws a line of its own. The output weighs them and adds them up, which bends the boundary.",
  );
  return { parts: [status, about, tiles, history.element, controls, restart], train, clear };
}

function tile({ name, line, shades, vote }, [left, right, bottom, top], lineOnBoard) {
  const canvas = html("canvas", {});
  paint(canvas, shades, 0.6);
  const points = line.map(([x, y]) => [
    (100 * (x - left)) / (right - left),
    (100 * (top - y)) / (top - bottom),
  ]);
  const light = (on) => () => lineOnBoard.classList.toggle("lit", on);
  return html(
    "figure",
    {
      tabindex: 0,
      "data-key": name,
      onpointerenter: light(true),
      onpointerleave: light(false),
      onfocus: light(true),
      onblur: light(false),
    },
    html(
      "div",
      {},
      canvas,
      svg("svg", { viewBox: "0 0 100 100" }, svg("polyline", { points: points.join(" ") })),
    ),
    html("figcaption", {}, html("b", {}, name), " ", html("span", {}, `× ${signed(vote)}`)),
  );
}
