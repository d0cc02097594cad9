// The card itself, with a field beside each column so that a case can be tried on it.

import { el, hint, resultOf } from "../shared/dom.js";
import { side, signed } from "../shared/words.js";

/** The score of the case in the card's fields. A category that this card lacks counts as blank. */
export function askCase(store, card) {
  const entries = (card?.columns ?? []).map((spec) => [spec.name, cellOf(store, spec)]);
  const body = entries.some(([, cell]) => cell.trim()) && {
    model: card.model,
    cells: Object.fromEntries(entries),
  };
  const scored = store.ask("card/case", body, { overlap: true, inline: true });
  return body ? scored : {};
}

function cellOf(store, { name, categories }) {
  const { cells } = store.state;
  const cell = Object.hasOwn(cells, name) ? cells[name] : "";
  return categories && !categories.includes(cell) ? "" : cell;
}

export function cardSheet(store, card, scored) {
  const { typingIn } = store.state;
  // A new card may drop the column that is being typed in. Its field stays until it is left.
  const dropped = typingIn && !card.columns.some((spec) => spec.name === typingIn.name);
  const columns = dropped ? [...card.columns, { ...typingIn, lines: [] }] : card.columns;
  const counted =
    (scored.asked?.model === card.model && !scored.failure && scored.last?.lines) || [];

  function question(spec) {
    const line = ({ condition, points, input }) =>
      el(
        "li",
        { class: counted.includes(input) && "scored" },
        el("span", {}, condition),
        el("b", {}, signed(points)),
      );
    return el(
      "div",
      { key: spec.name, class: "question" },
      el("div", {}, el("h3", {}, spec.name), caseField(store, spec)),
      spec.lines.length ? el("ul", {}, spec.lines.map(line)) : hint("No longer on the card."),
    );
  }

  return el(
    "div",
    { class: "panel sheet" },
    el("h2", {}, card.title),
    hint("Add up the points, or fill in the fields to try a case."),
    el("div", {}, columns.map(question)),
    card.footnotes.map((note) => hint(note)),
    el("p", { class: "rule" }, card.rule),
    score(card, scored),
  );
}

function caseField(store, spec) {
  const { name, categories, range } = spec;
  const shared = {
    value: cellOf(store, spec),
    "aria-label": `${name} of the case`,
    oninput: ({ target }) => store.set({ cells: { ...store.state.cells, [name]: target.value } }),
    onfocus: () => store.set({ typingIn: spec }),
    // Moving a field blurs it for a moment, so look again once the page has settled.
    onblur: ({ target }) =>
      setTimeout(() => {
        const left = target !== document.activeElement && store.state.typingIn?.name === name;
        if (left) store.set({ typingIn: null });
      }),
  };
  if (range)
    return el("input", { ...shared, type: "text", inputmode: "decimal", placeholder: range });
  const option = (text) => el("option", { value: text }, text || "(blank)");
  return el("select", shared, ["", ...categories].map(option));
}

function score(card, scored) {
  if (scored.refused) {
    return el(
      "div",
      { class: "score", role: "status" },
      el("p", { class: "problem" }, scored.failure),
    );
  }
  const { last } = scored;
  const figure = (label, value, look) =>
    el("div", { class: look }, el("span", {}, label), el("b", {}, value));
  return el(
    "div",
    { class: ["score", last && resultOf(scored)], role: "status" },
    last && [
      figure("Total", signed(last.total)),
      last.risk && figure("Risk", last.risk),
      figure("Prediction", card.labels[Number(last.positive)], side(last.positive)),
      hint(last.doubts.join(" ")),
    ],
  );
}
