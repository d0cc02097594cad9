// A case typed on the card. Python reads it as it would a row of a file.

import { el, hint, resultOf } from "../shared/dom.js";
import { side, signed } from "../shared/words.js";
import { own } from "./settings.js";

const NEW_CATEGORY = "(anything else)";

/** The score of the case in the card's fields. A category that this card lacks counts as blank. */
export function askCase(store, card) {
  const specs = (card?.columns ?? []).map((column) => column.spec);
  // An unticked box is an answer too, once it has been touched.
  const isGiven = (spec) =>
    cellOf(store, spec).trim() || (spec.tick && Object.hasOwn(store.state.cells, spec.name));
  const byHeader = Map.groupBy(specs, (spec) => spec.listed_in || spec.name);
  const answer = (spec) => cellOf(store, spec) && (spec.answer || cellOf(store, spec));
  const cells = [...byHeader].map(([header, parts]) => [
    header,
    parts.map(answer).filter(Boolean).join("; "),
  ]);
  const body = specs.some(isGiven) && {
    model: card.model,
    cells: Object.fromEntries(cells),
    reading: { decimal: store.state.reading.decimal },
  };
  const scored = store.ask("card/case", body, { overlap: true, inline: true });
  return body ? scored : {};
}

function cellOf(store, spec) {
  const cell = own(store.state.cells, spec.name) ?? "";
  return spec.categories && !answersOf(spec).includes(cell) ? "" : cell;
}

const answersOf = ({ tick, categories }) =>
  tick ? [categories[1]] : [...categories, NEW_CATEGORY];

/** A number as its column writes it. */
function written(value, { unit, decimal }) {
  const text = unit === "%" ? `${+(100 * value).toPrecision(15)}%` : String(value);
  return decimal === "," ? text.replace(".", ",") : text;
}

export function caseField(store, spec, scored) {
  const { name, low, high } = spec;
  const value = cellOf(store, spec);
  const enter = (cell) => store.set({ cells: { ...store.state.cells, [name]: cell } });
  const shared = {
    "aria-label": `${name} of the case`,
    onfocus: () => store.set({ typingIn: spec }),
    // Moving a field blurs it for a moment, so look again once the page has settled.
    onblur: ({ target }) =>
      setTimeout(() => {
        const left = target !== document.activeElement && store.state.typingIn?.name === name;
        if (left) store.set({ typingIn: null });
      }),
  };
  if (spec.tick) {
    const onchange = ({ target }) => enter(target.checked ? spec.categories[1] : "");
    const box = el("input", { ...shared, type: "checkbox", checked: Boolean(value), onchange });
    return el("label", { class: "check" }, box, "yes");
  }
  const typed = { ...shared, value, oninput: ({ target }) => enter(target.value) };
  if (spec.categories) {
    const option = (text) => el("option", { value: text }, text || "(blank)");
    return el("select", typed, ["", ...answersOf(spec)].map(option));
  }
  // A phone's number pad has no minus, < or %.
  const digitsOnly = low >= 0 && !spec.special && !spec.open_ended && spec.unit !== "%";
  const placeholder = low === undefined ? "" : `${written(low, spec)} to ${written(high, spec)}`;
  const read = own(scored.current?.numbers ?? {}, name) ?? null;
  return [
    el("input", { ...typed, type: "text", inputmode: digitsOnly ? "decimal" : null, placeholder }),
    read !== null &&
      read !== Number(value) &&
      written(read, spec) !== value.trim() &&
      el("small", { class: "reading" }, `read as ${signed(written(+read.toPrecision(12), spec))}`),
  ];
}

export function score(card, scored) {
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
  const look = last && card.labels.length === 2 && side(last.label === card.positive);
  return el(
    "div",
    { class: ["score", last && resultOf(scored)], role: "status" },
    last && [
      figure("total", signed(last.total)),
      last.outputs.map(([name, text]) => figure(name, signed(text))),
      last.label !== null && figure("prediction", last.label, look),
      hint(last.doubts.join(" ")),
    ],
  );
}
