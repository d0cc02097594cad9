// The Logic view: a truth table's smallest network, or a net that runs in time.

import { choices } from "../shared/controls.js";
import { el, heading } from "../shared/dom.js";
import { drawTime } from "./time.js";
import { drawTruth } from "./truth.js";

const MODES = { truth: drawTruth, time: drawTime };
const TITLES = [
  ["truth", "Truth tables"],
  ["time", "Nets in time"],
];

export const logicView = {
  defaults: () => ({
    mode: "truth",
    source: "a xor b", // An expression, or a table that was clicked.
    dontCares: false,
    row: 1,
    proofOpen: false,
    net: "heat-illusion",
    spikes: null, // Those of the net's own lesson.
    tick: 0,
    playing: false,
  }),
  passing: ["row", "proofOpen", "tick", "playing"],
  unlinked: ["playing"],
  draw(store, catalogue) {
    const { mode } = store.state;
    const { parts, ...offered } = MODES[mode](store, catalogue);
    const choose = (chosen) => store.edit({ mode: chosen, playing: false });
    return {
      ...offered,
      parts: [
        el(
          "div",
          { class: "row spread" },
          heading(
            "Neurons as logic",
            "Say what you want computed, and see how few neurons it takes.",
          ),
          choices("Kind of logic", TITLES, mode, choose, "segments"),
        ),
        el("div", { key: mode, class: "stack roomy" }, parts),
      ],
    };
  },
};
