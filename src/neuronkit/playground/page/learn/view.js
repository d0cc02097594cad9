// The Learn view: watch a perceptron, or a network with a hidden layer, learn from points.

import { choices } from "../shared/controls.js";
import { fill, heading, html, panel } from "../shared/dom.js";
import { createTransport } from "../shared/transport.js";
import { createBoard } from "./board.js";
import { createHiddenLayer } from "./hidden-layer.js";
import { createPerceptron } from "./perceptron.js";
import { createSources } from "./sources.js";

const LEARNERS = [
  ["perceptron", "One perceptron"],
  ["mlp", "Hidden layer"],
];
const DEFAULTS = {
  sample: "clusters",
  learner: "perceptron",
  position: 0,
  perceptron: { rate: 0.1, epochs: 100, start: [-0.5, 0.4, -0.15], updatesOnly: true, speed: 1 },
  mlp: { units: 4, activation: "tanh", rate: 0.03, epochs: 500, seed: 0 },
};

export function learnView(context) {
  const settings = { ...structuredClone(DEFAULTS), ...context.saved };
  const [sendRun, sendFrame] = [context.channel(), context.channel({ overlapping: true })];
  let cloud;
  let reel;
  let model;
  let attempts = 0;

  const board = createBoard((edited) => {
    sources.edited(edited);
    setCloud(edited, Infinity);
  });
  const sources = createSources(context, settings, setCloud);
  const transport = createTransport({
    label: "Progress of learning",
    show,
    pace: (position) => reel?.pace(position) ?? {},
  });
  const tools = {
    board,
    catalogue: context.catalogue,
    retrain: () => train(transport.atEnd() ? Infinity : 0),
    switchTo,
  };
  const learners = {
    perceptron: createPerceptron(settings.perceptron, tools),
    mlp: createHiddenLayer(settings.mlp, tools),
  };
  const learnerChoice = choices("Learner", LEARNERS, settings.learner, switchTo, "segments");
  const lesson = html("div", { class: "stack" }, learners[settings.learner].parts);

  function setCloud(newCloud, position) {
    cloud = newCloud;
    board.show(cloud);
    train(position);
  }

  async function switchTo(name) {
    settings.learner = name;
    learnerChoice.set(name);
    fill(lesson, learners[name].parts);
    if ((await train(0)) && name === "mlp") transport.play();
  }

  /** A reel is one run of a learner: `last` is its last position, `frame` fetches one and `draw` shows it. */
  async function train(position) {
    const learner = learners[settings.learner];
    const ready = cloud && new Set(cloud.points.map((point) => point[2])).size === 2;
    reel = model = undefined;
    transport.load(0, 0);
    const attempt = ++attempts;
    if (!ready) sendRun.cancel();
    const made = ready && (await learner.train(cloud, sendRun));
    if (attempt !== attempts) return false;
    if (!made) {
      board.clear();
      learner.clear(
        ready ? "Nothing was learned." : "Click the plane to place points of both classes.",
      );
      return false;
    }
    reel = made;
    await transport.load(reel.last, position);
    return true;
  }

  async function show(position) {
    const own = reel;
    if (!own) return;
    settings.position = position;
    const frame = await own.frame(position, sendFrame);
    if (!frame || own !== reel) return;
    model = frame.model;
    own.draw(frame, position);
  }

  sources.start(settings.position);
  return {
    settings: () => settings,
    model: () => model,
    fileName: () => settings.learner,
    suits: (format) => format !== "verilog", // It needs whole numbers.
    take: sources.take,
    parts: [
      heading(
        "Learning from mistakes",
        "Each time it gets a point wrong, a perceptron nudges its line. Press play.",
      ),
      sources.element,
      html(
        "div",
        { class: "columns pinned-left" },
        panel(null, board.element),
        panel(null, learnerChoice, transport.element, lesson),
      ),
    ],
  };
}
