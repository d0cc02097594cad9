// The Learn view: watch a neuron or a small network learn from points.
//
// A learner has a `title`, a `lede`, `defaults`, the `questions` for a run and for one frame of it,
// and these functions:
// - `run(settings, cloud)` gives the body that makes it learn;
// - `reel(settings, run, asked)` lays the run out as positions from 0 to `last`, and its `at`
//   gives a position's moment: the `body` for its frame, and the `pause` and `stride` for playing;
// - `show({ run, frame, cloud, moment, store })` gives the frame's `title`, `layers` and other parts;
// - `controls(settings, change, store)` gives its fields.

import { choices } from "../shared/controls.js";
import { el, heading, hint, panel, resultOf } from "../shared/dom.js";
import { same } from "../shared/store.js";
import { END, transport } from "../shared/transport.js";
import { counted } from "../shared/words.js";
import { board, BOARD } from "./board.js";
import { backpropagation, deltaRule } from "./descent.js";
import { hiddenLayer } from "./hidden-layer.js";
import { perceptron } from "./perceptron.js";
import { sources, SOURCES } from "./sources.js";

const LEARNERS = { perceptron, delta: deltaRule, backpropagation, mlp: hiddenLayer };
const MOMENTARY = ["offer", "playing", "tool", "cursor", "lit"];
const eachLearner = (part) => Object.entries(LEARNERS).map(([name, one]) => [name, one[part]]);

export const learnView = {
  defaults: () => ({
    ...SOURCES,
    ...BOARD,
    ...Object.fromEntries(eachLearner("defaults")),
    learner: "perceptron",
    position: 0,
    playing: false,
    lit: null,
  }),
  passing: ["position", ...MOMENTARY],
  unlinked: ["file", ...MOMENTARY],
  draw,
};

function draw(store) {
  const { learner: name, [name]: settings, position } = store.state;
  const learner = LEARNERS[name];
  const source = sources(store);
  const { cloud } = source;
  const ready = cloud && new Set(cloud.points.map((point) => point[2])).size === 2;

  const [runQuestion, frameQuestion] = learner.questions;
  const run = store.ask(runQuestion, ready && learner.run(settings, cloud), { slot: name });
  const reel = run.last && learner.reel(settings, run.last, run.asked);
  const moment = reel?.at(Math.min(position, reel.last));
  const frame = store.ask(frameQuestion, run.current && moment.body, {
    slot: `${name} frame`,
    overlap: true,
  });

  // A result is dimmed while its settings change, but is never laid over other data.
  const belongs = ({ asked }) =>
    asked && (same(asked.cloud, cloud) || (source.byHand && oneClickApart(asked.cloud, cloud)));
  const shown = ready &&
    belongs(run) &&
    belongs(frame) && { run: run.last, frame: frame.last, cloud: frame.asked.cloud };
  const lesson = shown
    ? { ...shown, ...learner.show({ ...shown, moment, store }), look: resultOf(frame) }
    : null;

  function change(changes, gesture = `${name} ${Object.keys(changes)}`) {
    const rewound = position === END ? END : 0;
    store.edit({ [name]: { ...settings, ...changes }, position: rewound }, gesture);
  }
  const choose = (chosen) =>
    store.edit({ learner: chosen, position: 0, playing: chosen === "mlp" });
  const player = transport(store, {
    name: "position",
    label: "Progress of learning",
    last: run.current && reel.last,
    shown: Boolean(frame.current),
    pause: moment?.pause,
    stride: moment?.stride,
  });
  return {
    model: frame.current?.model,
    fileName: name,
    rows: cloud?.points.map((point) => point.slice(0, 2)),
    take: source.take,
    parts: [
      heading("Learning from mistakes", learner.lede),
      source.part,
      el(
        "div",
        { class: "columns pinned-left" },
        panel(null, board(store, source, lesson)),
        panel(
          null,
          choices("Learner", eachLearner("title"), name, choose, "segments"),
          player,
          lessonParts(store, lesson, cloud && !ready),
          el("div", { key: name, class: "stack" }, learner.controls(settings, change, store)),
        ),
      ),
    ],
  };
}

const oneClickApart = (one, other) =>
  same(one.box, other.box) && Math.abs(one.points.length - other.points.length) === 1;

function lessonParts(store, lesson, needsPoints) {
  function status() {
    if (needsPoints) return hint("Click the plane to place points of both classes.");
    if (!lesson) return hint(store.pending ? "Learning…" : "Nothing was learned.");
    const wrong = `${lesson.frame.wrong.length} of ${counted(lesson.cloud.points.length, "point")} wrong`;
    return [el("h2", {}, lesson.title), hint(wrong, lesson.remark)];
  }
  // Playing would give a screen reader more than it can say.
  const live = {
    class: "stack",
    role: "status",
    "aria-live": store.state.playing ? "off" : "polite",
  };
  return el(
    "div",
    { class: ["stack", lesson?.look] },
    lesson?.verdict,
    el("div", live, el("div", { class: "status" }, status()), lesson?.working),
    lesson?.parts,
  );
}
