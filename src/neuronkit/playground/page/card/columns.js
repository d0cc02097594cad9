// What each column of the table was taken to mean, and the controls that say otherwise.

import { button, entry, field, select } from "../shared/controls.js";
import { el, hint, resultOf, row } from "../shared/dom.js";
import { list } from "../shared/table-picker.js";
import { counted } from "../shared/words.js";
import { only, own } from "./settings.js";

const ROLES = [
  ["automatic", "Automatic"],
  ["categorical", "Read as categories"],
  ["order", "Ordered categories"],
  ["ignore", "Leave out"],
  ["group", "Group"],
  ["row_weight", "Row weight"],
];
const WEIGHTINGS = [
  [null, "Automatic"],
  ["counts", "counts"],
  ["sampling", "sampling"],
];
// Each column takes several controls, so a wide table is searched.
const [SEARCH_FROM, MOST_SHOWN] = [16, 60];

export function numbers(text) {
  return list(text).map((item) => {
    const value = Number(item.replace("−", "-"));
    if (!Number.isFinite(value))
      throw new Error(`"${item}" is not a number. Put ; between numbers.`);
    return value;
  });
}

/** Several values, with ; between them. `of` names the column, for a screen reader. */
export function listField(title, values, onChange, { read = list, placeholder, of }) {
  const format = (items) => (items ?? []).join("; ");
  const options = { parse: read, format, lazy: true, attributes: { placeholder } };
  return field(title, entry(of ? `${title} of ${of}` : title, values, onChange, options));
}

/** The levels can be typed, or clicked in turn: a click sends one to the top of the order. */
export function orderField(store, settings, { name, levels }) {
  const given = own(settings.order, name);
  const change = (order) =>
    store.edit({ order: { ...store.state.order, [name]: order.length ? order : null } });
  const last = (level) => () =>
    change([...(given ?? levels).filter((one) => one !== level), level]);
  const chips = (given ?? levels).map((level) =>
    button(level, last(level), { key: level, class: "chip", "aria-label": `Put ${level} highest` }),
  );
  return el(
    "div",
    { class: "order" },
    listField("Order", given, change, { placeholder: "as the names show", of: name }),
    chips.length > 0 && row(hint("or click from low to high:"), chips),
  );
}

function roleOf(settings, name) {
  const holds = {
    categorical: settings.categorical.includes(name),
    order: Object.hasOwn(settings.order, name),
    ignore: settings.ignore.includes(name),
    group: settings.group === name,
    row_weight: settings.row_weight === name,
  };
  return Object.keys(holds).findLast((role) => holds[role]) ?? "automatic";
}

/** A column has one role, so the new one replaces any other. */
function withRole(state, name, role) {
  const isOther = (other) => other !== name;
  const listing = (key) => [...state[key].filter(isOther), ...(role === key ? [name] : [])];
  const single = (key) => (role === key ? name : state[key] === name ? null : state[key]);
  return {
    categorical: listing("categorical"),
    ignore: listing("ignore"),
    order: { ...only(state.order, isOther), ...(role === "order" && { [name]: null }) },
    special: only(state.special, isOther),
    group: single("group"),
    row_weight: single("row_weight"),
  };
}

/** So that no column is left out or read another way unseen. */
export function columnSummary(settings, card) {
  const { categorical, order, special, missing, row_weight } = settings;
  const changed = new Set([...categorical, ...[order, special, missing].flatMap(Object.keys)]);
  const few = (names) => (names.length > 4 ? counted(names.length, "column") : names.join(", "));
  const left = Object.keys(card?.facts.left_out ?? {});
  return [
    left.length && `left out: ${few(left)}`,
    changed.size && `set by you: ${few([...changed])}`,
    card?.facts.group && `grouped by ${card.facts.group}`,
    row_weight && `weighted by ${row_weight}`,
  ].filter(Boolean);
}

export function columnTable(store, settings, columns, fit) {
  const found = new Map(fit?.last?.meanings);
  const search = columns.length >= SEARCH_FROM ? store.state.search : "";
  const matches = columns.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));

  function line(column) {
    const { name } = column;
    const role = roleOf(settings, name);
    const duty = { [settings.time]: "The follow-up time", [settings.target]: "The outcome" };
    const fixed = [settings.time, settings.target].includes(name) && duty[name];
    const setList = (key) => (values) => {
      const others = only(store.state[key], (other) => other !== name);
      store.edit({ [key]: values.length ? { ...others, [name]: values } : others });
    };
    const choose = (chosen) => store.edit(withRole(store.state, name, chosen));
    const said = { row_weight: "How much each row counts", automatic: "" }[role];
    return el(
      "div",
      { key: name, class: "meaning" },
      el(
        "div",
        {},
        el("h3", {}, name),
        el("p", { class: ["hint", fit && resultOf(fit)] }, fixed || found.get(name) || said),
      ),
      fixed ? el("div", {}) : select("Meaning", ROLES, role, choose, `Meaning of ${name}`),
      listField("Missing values", own(settings.missing, name), setList("missing"), { of: name }),
      !fixed &&
        role === "automatic" &&
        column.numeric &&
        listField("Special codes", own(settings.special, name), setList("special"), {
          read: numbers,
          of: name,
        }),
      role === "row_weight" &&
        select("Weights are", WEIGHTINGS, settings.weighting, (weighting) =>
          store.edit({ weighting }),
        ),
      !fixed && role === "order" && orderField(store, settings, column),
    );
  }

  const oninput = ({ target }) => store.set({ search: target.value });
  return [
    columns.length >= SEARCH_FROM &&
      field("Find a column", el("input", { type: "text", value: search, oninput })),
    el("div", { class: "meanings" }, matches.slice(0, MOST_SHOWN).map(line)),
    hint(
      matches.length > MOST_SHOWN && `The first ${MOST_SHOWN} of ${matches.length} are shown. `,
      "Put ; between values. A special code, such as −9 for “not asked”, gets a line of its own. ",
      "A group, such as the patient, has its rows held out together.",
    ),
  ];
}
