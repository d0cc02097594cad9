// The Card view: a table in, a validated card out.
//
// Each key of FIT is a field of Python's `CardAsked`. A new setting is a key there, a field in
// Python and a control that calls `store.edit`: links, Undo, dimming and Download then follow.

import { button } from "../shared/controls.js";
import { el, heading, hint, resultOf, row } from "../shared/dom.js";
import { NO_FILE, readingFields, tableFile, tablePicker } from "../shared/table-picker.js";
import { counted } from "../shared/words.js";
import { cardOptions } from "./options.js";
import { cardResults } from "./results.js";
import { riskPanel } from "./risks.js";
import { askCase, cardSheet } from "./sheet.js";

const FIT = {
  target: null,
  positive: null,
  ignore: [],
  categorical: [],
  model: "scorecard",
  size: null, // The learner's own default.
  decide_by: "risk",
  level: 0.5,
};
const PASSING = ["offer", "cells", "typingIn", "sliding"];

export const cardView = {
  defaults: () => ({ ...FIT, ...NO_FILE, sample: null, cells: {}, typingIn: null, sliding: null }),
  passing: PASSING,
  unlinked: ["file", ...PASSING],
  draw,
};

function draw(store) {
  const { state } = store;
  const picker = tablePicker(store, "Choose a file", {
    objection,
    changes: () => ({ sample: null }),
  });
  const sample = store.ask("card/sample", state.sample && { name: state.sample }).current;
  const source = state.sample ? sample : state.file;
  const file = source && tableFile(source, state.reading);
  const outline = store.ask("table", file);
  // While other reading options are tried, the file's earlier columns keep the controls in place.
  const table = file && outline.asked?.content === file.content ? outline.last : null;
  const settings = table && applicable(state, table.columns, sample);
  const fit = store.ask("card", outline.current && settings.target && { ...settings, file });
  const card = (state.sample || state.file) && fit.last;
  const scored = askCase(store, card);
  const labels = settings && fit.asked?.target === settings.target && fit.last.labels;
  return {
    model: fit.current?.model,
    report: fit.current?.report,
    hasReport: true,
    fileName: "card",
    take: picker.take,
    parts: [
      heading(
        "A card you can add up on paper",
        "One neuron with whole-number weights, learned from your table and tested on rows it never saw.",
      ),
      el(
        "div",
        { class: "toolbar" },
        dropZone(store, picker, file, table, sample),
        file && readingFields(file, (reading) => store.edit({ reading })),
        picker.refusal,
      ),
      table && cardOptions(store, settings, table.columns, labels),
      card &&
        el(
          "div",
          { class: ["columns", resultOf(fit)] },
          cardSheet(store, card, scored),
          el(
            "div",
            { class: "stack roomy" },
            riskPanel(store, fit, scored.current?.total),
            cardResults(card),
          ),
        ),
    ],
  };
}

function objection(name, { rows, columns }) {
  const isData = ({ numeric, values }) => numeric || (values > 1 && values < rows);
  return (
    (columns.length < 2 || !columns.some(isData)) &&
    `${name} does not look like a table of cases. A card needs an outcome and columns to learn from.`
  );
}

/** A choice of a column that this table lacks is set aside, and is kept for one that has it. */
function applicable(state, columns, sample) {
  const has = (name) => columns.some((column) => column.name === name);
  return {
    ...Object.fromEntries(Object.keys(FIT).map((key) => [key, state[key]])),
    target: [state.target, sample?.target].find(has) ?? null,
    ignore: state.ignore.filter(has),
    categorical: state.categorical.filter(has),
  };
}

function dropZone(store, picker, file, table, sample) {
  const { fileName, target, sample: chosen } = store.state;
  const choose = (name) =>
    name !== chosen && store.edit({ ...NO_FILE, sample: name, target: null, positive: null });
  const samples = Object.entries(store.catalogue.tables).map(([name, title]) =>
    button(title, () => choose(name), { class: "chip" }),
  );
  const invitation =
    (fileName || target) && !chosen
      ? `A link holds settings but no data. Open ${fileName ?? "the file"} again to go on.`
      : "One row for each case, and a column with the yes-or-no outcome. It stays on this computer.";
  const size =
    table && `${counted(table.rows, "row")}, ${counted(table.columns.length, "column")}.`;
  const facts = [size, sample?.about, ...(table?.notes ?? [])].filter(Boolean).join(" ");
  return el(
    "div",
    { class: ["drop-zone", !file && !chosen && "empty"] },
    el(
      "div",
      {},
      el("h2", {}, file?.name ?? "Drop a CSV or a workbook here"),
      hint(file ? facts : invitation),
    ),
    row(picker.button, hint("or try"), samples),
  );
}
