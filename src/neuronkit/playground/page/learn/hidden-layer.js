// A network with a hidden layer: each hidden unit draws a line, and the output blends them.

import { button, numberField, select } from "../shared/controls.js";
import { el, hint } from "../shared/dom.js";
import { shading } from "../shared/plane.js";
import { signed } from "../shared/words.js";
import { curves } from "./board.js";
import { history } from "./lesson.js";

const TITLES = { relu: "ReLU", leaky_relu: "leaky ReLU", identity: "none (linear)" };

export const hiddenLayer = {
  title: "Hidden layer",
  lede: "Hidden units draw several lines, and together they can bend the boundary.",
  defaults: { units: 4, activation: "tanh", rate: 0.03, epochs: 500, seed: 0 },
  run: (settings, cloud) => ({ cloud, ...settings }),
  questions: ["mlp", "mlp/epoch"],

  reel(settings, { starts }, { cloud, epochs }) {
    // The chart runs on through each start, so that a restart shows as a jump in the loss.
    const frames = starts.flatMap((reel, start) =>
      reel.map(({ epoch, loss, model }) => {
        const stuck = epoch === epochs && start < starts.length - 1;
        const title = starts.length > 1 ? `Start ${start + 1}, epoch ${epoch}` : `Epoch ${epoch}`;
        return {
          body: { cloud, model },
          pause: stuck ? 700 : 60,
          title: stuck ? `${title}: stuck` : title,
          elapsed: start * epochs + epoch,
          loss,
        };
      }),
    );
    const values = frames.map(({ elapsed, loss }) => [elapsed, loss]);
    return { last: frames.length - 1, at: (position) => ({ ...frames[position], values }) };
  },

  show: ({ run, frame, cloud, moment, store }) => ({
    title: moment.title,
    remark: `, loss ≈ ${+moment.loss.toPrecision(3)}`,
    layers: (plane) => ({ under: curves(plane, frame, store.state.lit) }),
    parts: [
      hint(
        "Each hidden unit draws a line of its own. The output weighs them and adds them up, which bends the boundary.",
      ),
      el(
        "div",
        { class: "tiles" },
        frame.units.map((unit) => tile(unit, cloud.box, store)),
      ),
      history("Loss against epochs", { values: moment.values, epoch: moment.elapsed }),
      el("p", { class: "ending" }, run.note),
    ],
  }),

  controls({ units, activation, rate, epochs, seed }, change, { catalogue }) {
    const { HIDDEN_UNITS, MLP_EPOCHS } = catalogue.limits;
    const sizes = Array.from({ length: HIDDEN_UNITS }, (_, at) => [at + 1, at + 1]);
    const activations = catalogue.activations.map((name) => [name, TITLES[name] ?? name]);
    const set = (name) => (value) => change({ [name]: value });
    return el(
      "div",
      { class: "fields" },
      select("Hidden units", sizes, units, set("units")),
      select("Activation", activations, activation, set("activation")),
      numberField("Learning rate", rate, set("rate"), { min: 0.00001, max: 10 }),
      numberField("Epochs", epochs, set("epochs"), { min: 1, max: MLP_EPOCHS, whole: true }),
      button("New weights", () => change({ seed: seed + 1 }, null)),
    );
  },
};

function tile({ name, line, shades, vote }, [left, right, bottom, top], store) {
  const points = line.map(([x, y]) => [
    (100 * (x - left)) / (right - left),
    (100 * (top - y)) / (top - bottom),
  ]);
  const [light, darken] = [name, null].map((lit) => () => store.set({ lit }));
  const outline = el(
    "svg",
    { viewBox: "0 0 100 100" },
    el("polyline", { points: points.join(" ") }),
  );
  return el(
    "figure",
    { tabindex: 0, onpointerenter: light, onpointerleave: darken, onfocus: light, onblur: darken },
    el("div", {}, shading(shades, 0.6), outline),
    el("figcaption", {}, el("b", {}, name), " ", el("span", {}, `× ${signed(vote)}`)),
  );
}
