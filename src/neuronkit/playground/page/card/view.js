// The Card view: a table in, a validated card out.

import { button } from "../shared/controls.js";
import { fill, heading, hint, html, row } from "../shared/dom.js";
import { createTablePicker } from "../shared/table-picker.js";
import { counted } from "../shared/words.js";
import { createOptions } from "./options.js";
import { cardResults } from "./results.js";
import { createRisks } from "./risks.js";
import { createSheet } from "./sheet.js";

const OF_THE_TABLE = { target: null, positive: null, ignore: [], categorical: [] };
const DEFAULTS = { ...OF_THE_TABLE, model: "scorecard", size: 5, decide_by: "risk", level: 0.5 };
const OUTDATED =
  "The card below is the last one that was finished. It does not follow the settings above.";

/** A link holds a sample's name, but nothing from the rows of a user's file or from a case. */
export function cardView(context) {
  const settings = { ...structuredClone(DEFAULTS), ...context.saved };
  const [sendSample, sendFit] = [context.channel(), context.channel()];
  const picker = createTablePicker(context, "Choose a file", settings.reading ?? {}, useTable);
  const optionsPanel = html("div", { class: "panel", hidden: true });
  const results = html("div", { class: "stack roomy" });
  const risks = createRisks((level) => change({ decide_by: "risk", level }));
  const sheet = createSheet(context, risks.mark);
  const fitAgain = button("Fit again", () => change({}));
  const outdated = html(
    "div",
    { class: "callout row spread", hidden: true },
    html("p", {}, OUTDATED),
    fitAgain,
  );
  const outcome = html(
    "div",
    { class: "columns", hidden: true },
    sheet.element,
    html("div", { class: "stack roomy" }, risks.element, results),
  );
  const about = html(
    "div",
    {},
    html("h2", {}, "Drop a CSV or a workbook here"),
    hint(
      settings.target && !settings.sample
        ? "A link holds settings but no data. Open the file again to go on."
        : "One row for each case, and a column with the yes-or-no outcome. It stays on this computer.",
    ),
  );
  const samples = Object.entries(context.catalogue.tables).map(([name, title]) =>
    button(title, () => loadSample(name), { class: "chip" }),
  );
  const dropZone = html(
    "div",
    { class: "drop-zone empty" },
    about,
    row(picker.button, hint("or try"), samples),
  );
  let sample;
  let table;
  let options;
  let fits = 0;
  let card;

  async function loadSample(name) {
    const file = await sendSample("card/sample", { name });
    if (!file) return;
    sample = { ...file, key: name };
    picker.offer(file.name, file.content);
  }

  function useTable(file, outline) {
    if (table && table.content !== file.content) settings.positive = null;
    table = file;
    const isSample = sample?.content === file.content;
    const names = outline.columns.map((column) => column.name);
    const used = [settings.target, ...settings.ignore, ...settings.categorical];
    if (!used.every((name) => names.includes(name))) {
      Object.assign(settings, structuredClone(OF_THE_TABLE), {
        target: isSample ? sample.target : null,
      });
    }
    const size = `${counted(outline.rows, "row")}, ${counted(names.length, "column")}.`;
    fill(
      about,
      html("h2", {}, file.name),
      hint([size, ...(isSample ? [sample.about] : []), ...outline.notes].join(" ")),
    );
    dropZone.classList.remove("empty");
    options = createOptions(settings, outline.columns, context.catalogue.limits, change);
    fill(optionsPanel, options.parts);
    optionsPanel.hidden = false;
    change({ sample: isSample ? sample.key : null, reading: file.reading });
  }

  async function change(changes) {
    Object.assign(settings, changes);
    options.showSettings();
    const number = ++fits;
    outdated.hidden = true;
    outcome.ariaBusy = true;
    if (!settings.target) sendFit.cancel();
    const fitted = settings.target && (await sendFit("card", { ...settings, file: table }));
    if (number !== fits) return;
    outcome.ariaBusy = false;
    outdated.hidden = !card || Boolean(fitted);
    fitAgain.hidden = !settings.target;
    if (!fitted) return;
    card = fitted;
    outcome.hidden = false;
    options.showClasses(card.labels);
    sheet.show(card);
    risks.show(card);
    fill(results, cardResults(card));
  }

  if (settings.sample) loadSample(settings.sample);
  return {
    settings: () => settings,
    model: () => card?.model,
    report: () => card?.report,
    fileName: () => "card",
    take: picker.take,
    parts: [
      heading(
        "A card you can add up on paper",
        "One neuron with whole-number weights, learned from your table and tested on rows it never saw.",
      ),
      html("div", { class: "toolbar" }, dropZone, picker.options),
      optionsPanel,
      outdated,
      outcome,
    ],
  };
}
