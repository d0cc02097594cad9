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
  const note = html("p", {});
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
    numberField("Learning rate", settings.rate, set("rate"), { min: 0.00001, max: 10 }),
    numberField("Epochs", settings.epochs, set("epochs"), { min: 1, max: MLP_EPOCHS, step: 1 }),
  );
  const ending = html(
    "div",
    { class: "row spread ending" },
    note,
    button("New weights", () => set("seed")(settings.seed + 1)),
  );

  async function train(cloud, send) {
    const run = await send("mlp", { cloud, ...settings });
    if (!run) return undefined;
    // The chart runs on through each start, so that a restart shows as a jump in the loss.
    const { epoch: epochs } = run.starts[0].at(-1);
    const frames = run.starts.flatMap((reel, start) =>
      reel.map((frame) => ({
        ...frame,
        title:
          run.starts.length > 1
            ? `Start ${start + 1}, epoch ${frame.epoch}`
            : `Epoch ${frame.epoch}`,
        elapsed: start * epochs + frame.epoch,
        stuck: frame.epoch === epochs && start < run.starts.length - 1,
      })),
    );
    note.textContent = run.note;
    history.element.hidden = false;
    return {
      last: frames.length - 1,
      pace: (position) => ({ pause: frames[position]?.stuck ? 700 : 60 }),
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
      html("h2", {}, frame.title, frame.stuck && ": stuck"),
      hint(`${wrong}, loss ${frame.loss.toFixed(3)}`),
    );
    fill(
      tiles,
      frame.units.map((unit, at) => tile(unit, cloud.box, unitLines[at])),
    );
    history.show({
      values: frames.map(({ elapsed, loss }) => [elapsed, loss]),
      epoch: frame.elapsed,
    });
  }

  function clear(message) {
    fill(status, hint(message));
    fill(tiles);
    fill(note);
    history.element.hidden = true;
  }

  const about = hint(
    "Each hidden unit draws a line of its own. The output weighs them and adds them up, which bends the boundary.",
  );
  return { parts: [status, about, tiles, history.element, ending, controls], train, clear };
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
