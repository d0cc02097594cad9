// The Card view: a table in, a validated card out.
//
// A new setting is a key of FIT, a field of Python's `CardAsked` and a control that calls
// `store.edit`: links, Undo, dimming and Download then follow.

import { button } from "../shared/controls.js";
import { el, heading, hint, resultOf, row } from "../shared/dom.js";
import { NO_FILE, readingFields, tableFile, tablePicker } from "../shared/table-picker.js";
import { counted } from "../shared/words.js";
import { askCase } from "./case.js";
import { askEdit } from "./edits.js";
import { cardOptions } from "./options.js";
import { cardResults, moreEvidence } from "./results.js";
import { riskPanel, survivalCurves } from "./risks.js";
import { applicable, FIT, fitRequest } from "./settings.js";
import { cardSheet } from "./sheet.js";

const PASSING = {
  cells: {},
  typingIn: null,
  sliding: null,
  editing: false,
  dragged: null,
  picked: null,
  topic: null,
  drawer: null,
  search: "",
};
const passing = ["offer", ...Object.keys(PASSING)];

export const cardView = {
  defaults: () => ({ ...FIT, ...NO_FILE, ...PASSING, sample: null, edits: null }),
  passing,
  unlinked: ["file", ...passing],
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
  const request = outline.current && fitRequest(settings, file);
  const fit = store.ask("card", request);
  const work = (state.sample || state.file) && fit.last && askEdit(store, fit, request);
  const { answer, card } = work || {};
  const scored = askCase(store, card);
  const learned = settings && fit.asked?.file.content === file.content ? fit : null;
  return {
    model: answer?.current?.model,
    report: answer?.current?.report,
    rows: request?.file,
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
      table && cardOptions(store, settings, table.columns, learned, work?.byHand),
      card &&
        el(
          "div",
          { class: ["columns", resultOf(answer)] },
          cardSheet(store, work, scored),
          el(
            "div",
            { class: "stack roomy" },
            cardResults(card, work.edits && fit.last),
            riskPanel(store, work, scored.current?.total, settings?.outcome === "classes"),
          ),
          moreEvidence(store, card, { Curves: survivalCurves(card) }),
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

function dropZone(store, picker, file, table, sample) {
  const { fileName, target, sample: chosen } = store.state;
  const choose = (name) =>
    name !== chosen &&
    store.edit({ ...NO_FILE, sample: name, target: null, positive: null, outcome: null });
  const samples = Object.entries(store.catalogue.tables).map(([name, title]) =>
    button(title, () => choose(name), { class: "chip" }),
  );
  const invitation =
    (fileName || target) && !chosen
      ? `A link holds settings but no data. Open ${fileName ?? "the file"} again to go on.`
      : "One row for each case, and a column with the outcome. It stays on this computer.\nCSV, Excel, Parquet, Feather, SPSS, Stata or SAS, or a zipped CSV.";
  const size =
    table && `${counted(table.rows, "row")}, ${counted(table.columns.length, "column")}.`;
  const facts = [size, sample?.about, ...(table?.notes ?? [])].filter(Boolean).join(" ");
  return el(
    "div",
    { class: ["drop-zone", !file && !chosen && "empty"] },
    el("div", {}, el("h2", {}, file?.name ?? "Drop a table here"), hint(file ? facts : invitation)),
    row(picker.button, hint("or try"), samples),
  );
}
