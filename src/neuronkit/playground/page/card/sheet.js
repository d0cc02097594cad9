// The card itself: with a field beside each column to try a case on it, or with its editor.

import { button, numberField } from "../shared/controls.js";
import { el, hint, row } from "../shared/dom.js";
import { signed } from "../shared/words.js";
import { caseField, score } from "./case.js";
import { columnEditor } from "./editor.js";
import { leadingFigures } from "./results.js";

export function cardSheet(store, work, scored) {
  const { card, edits } = work;
  const { editing } = store.state;
  const observed = `“Observed” is the mean ${card.observed} among each line’s training rows.`;
  const toggle = () => store.set({ editing: !editing, picked: null });
  return el(
    "div",
    { class: ["panel", "sheet", edits && "edited"] },
    el(
      "div",
      { class: "row spread" },
      el("h2", {}, card.title, edits && el("span", { class: "badge" }, "edited")),
      button(editing ? "Done" : "Edit the card", toggle, { class: editing && "primary" }),
    ),
    hint(editing ? editingHint(work) : "Add up the points, or fill in the fields to try a case."),
    !edits && store.state.edits && setAside(store),
    el("div", {}, editing ? editors(store, work) : questions(store, card, scored)),
    !editing && hint([...card.footnotes, observed].join("\n")),
    el("p", { class: "rule" }, card.rule),
    editing ? [thresholdFields(work), editingBar(store, work)] : score(card, scored),
  );
}

const editingHint = ({ learned }) =>
  learned.kind === "checklist"
    ? "Change an item, or how many must be met."
    : "Move a cut, or pick a category and move it to another line. The points are refitted after each change, until you type one.";

function editingBar(store, { card, learned, edits, byHand, change }) {
  const refits = byHand && learned.kind === "scorecard";
  const small = { class: "small" };
  return el(
    "div",
    { class: "score editing" },
    el("div", { class: "row", role: "status" }, leadingFigures(card)),
    row(
      hint(card.measures.title, refits && ". The points are yours."),
      refits && button("Refit the points", () => change({ thresholds: null }), small),
      button("Discard edits", () => store.edit({ edits: null }), { ...small, off: !edits }),
    ),
  );
}

const setAside = (store) =>
  el(
    "div",
    { class: "callout" },
    el("p", {}, "Your edits were made to another card. They return with its settings, as by Undo."),
    button("Discard edits", () => store.edit({ edits: null })),
  );

function questions(store, card, scored) {
  const { typingIn } = store.state;
  // A new card may drop the column that is being typed in. Its field stays until it is left.
  const dropped = typingIn && !card.columns.some(({ spec }) => spec.name === typingIn.name);
  const columns = dropped ? [...card.columns, { spec: typingIn, lines: [] }] : card.columns;
  const counted =
    (scored.asked?.model === card.model && !scored.failure && scored.last?.lines) || [];

  function line({ column, condition, text, points, input }) {
    const seen = card.seen.find((one) => one.column === column && one.answer === condition);
    return el(
      "li",
      { class: counted.includes(input) && "scored" },
      el("span", {}, text),
      el("small", {}, seen?.rows),
      el("small", {}, signed(seen?.observed ?? "")),
      el("b", {}, signed(points)),
    );
  }
  const titles = ["rows", "observed", "points"].map((title) => el("small", {}, title));
  return [
    el("div", { key: "", class: "line-titles" }, titles),
    columns.map(({ spec, lines }) =>
      el(
        "div",
        { key: spec.name, class: "question" },
        el("div", {}, el("h3", {}, spec.name), caseField(store, spec, scored)),
        lines.length ? el("ul", {}, lines.map(line)) : hint("No longer on the card."),
      ),
    ),
  ];
}

function editors(store, work) {
  const { lines, learned, change } = work;
  const names = [...new Set(lines.map((line) => line.feature.column))];
  return names.map((name) => {
    const { spec } = learned.columns.find((column) => column.spec.name === name);
    const remove = () => change({ lines: lines.filter((line) => line.feature.column !== name) });
    const removal = { class: "small", "aria-label": `Remove ${name}`, off: names.length < 2 };
    return el(
      "div",
      { key: name, class: "question editing" },
      el(
        "div",
        {},
        el("h3", {}, name, spec.unit && ` (${spec.unit})`),
        button("Remove", remove, removal),
        el("small", {}, "points"),
      ),
      columnEditor(store, work, spec),
    );
  });
}

function thresholdFields({ card, thresholds, change }) {
  const control = (total, at) =>
    numberField(
      `Predict ${card.labels[at + 1]} from a total of`,
      total,
      (value) => change({ thresholds: thresholds.with(at, value) }),
      { whole: true, lazy: true },
    );
  return el("div", { class: "fields roomy" }, thresholds.map(control));
}
