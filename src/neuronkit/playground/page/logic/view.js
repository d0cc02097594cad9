// The Logic view: a truth table's smallest network, or a net that runs in time.

import { choices } from "../shared/controls.js";
import { fill, heading, html } from "../shared/dom.js";
import { createTime } from "./time.js";
import { createTruth } from "./truth.js";

const MODES = [
  ["truth", "Truth tables"],
  ["time", "Nets in time"],
];

export function logicView(context) {
  const settings = {
    mode: "truth",
    source: "a xor b",
    row: 1,
    net: "heat-illusion",
    tick: 0,
    ...context.saved,
  };
  const modes = { truth: createTruth(context, settings), time: createTime(context, settings) };
  const body = html("div", { class: "stack roomy" }, modes[settings.mode].parts);

  function choose(mode) {
    settings.mode = mode;
    fill(body, modes[mode].parts);
    context.remember();
  }

  return {
    settings: () => settings,
    model: () => modes[settings.mode].model(),
    fileName: () => (settings.mode === "time" ? settings.net : "logic"),
    suits: (format) => settings.mode !== "time" || context.catalogue.exports[format].keepsTime,
    parts: [
      html(
        "div",
        { class: "row spread" },
        heading(
          "Neurons as logic",
          "Say what you want computed, and see how few neurons it takes.",
        ),
        choices("Kind of logic", MODES, settings.mode, choose, "segments"),
      ),
      body,
    ],
  };
}
