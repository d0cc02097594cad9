// How well the card did, in Python's own words and tables.

import { choices } from "../shared/controls.js";
import { el, hint, panel } from "../shared/dom.js";
import { signed } from "../shared/words.js";

// A figure, or a figure with its interval. Any other cell may hold a user's text.
const FIGURES = /^(?:[-+\d.,%() ]|to|e[-+])+$/;

/** "-0.3 to 0.1" gets a minus sign, and "61-75%" a dash. */
const typeset = (text) =>
  text.replace(/(?<![\d%])-(?=\d)/g, "−").replace(/(?<=[\d%])-(?=\d)/g, "–");

export function table({ header, rows }, extra) {
  const isText = (at) => at === 0 || rows.some((cells) => cells[at] && !FIGURES.test(cells[at]));
  const looks = rows[0].map((_, at) => isText(at) && "words");
  const cell = (tag) => (text, at) =>
    el(tag, { class: looks[at] }, tag === "td" && !looks[at] ? typeset(text) : text);
  const line = (cells, at) => el("tr", {}, cells.map(cell("td")), extra && el("td", {}, extra(at)));
  const head = header.length > 0 && el("thead", {}, el("tr", {}, header.map(cell("th"))));
  return el(
    "div",
    { class: "scrolls", tabindex: 0 },
    el("table", { class: "figures" }, head, el("tbody", {}, rows.map(line))),
  );
}

const section = (one) =>
  el("section", {}, one.rows.length ? [el("h3", {}, one.heading), table(one)] : hint(one.heading));

function measure(cells) {
  const [name, value, interval] = cells;
  return el(
    "div",
    {},
    el("span", {}, name),
    el("b", {}, typeset(value)),
    cells.length > 3 && el("small", { title: "95% interval" }, typeset(interval)),
    el("small", {}, cells.at(-1)),
  );
}

function difference({ header, rows }) {
  const [, value, interval] = rows.at(-1);
  return signed(`${header[1]} ${value} (${interval})`);
}

/** The first few figures, to keep in sight while a long card is edited. */
export const leadingFigures = ({ measures }) =>
  measures.rows
    .slice(0, 3)
    .map(([name, value]) => el("div", {}, el("span", {}, name), el("b", {}, typeset(value))));

/** `learned` is the card before its edits, if it has any. */
export function cardResults({ measures, cautions, remark, comparison, notes }, learned) {
  const before = learned?.measures.rows.find(([name]) => name === comparison?.header[1]);
  return [
    cautions.map((caution) => el("p", { class: "callout caution" }, caution)),
    panel(
      measures.title,
      hint(measures.method),
      el("div", { class: "measures" }, measures.rows.map(measure)),
      remark && hint(signed(remark)),
      comparison && hint(`${comparison.heading}: ${difference(comparison)}.`),
      before && hint(`${learned.measures.title} before editing: ${before[0]} ${before[1]}.`),
      notes.map((note) => hint(note)),
    ),
  ];
}

/** Each group's observed outcome is drawn with its interval, and a tick for the card's own. */
export function riskGroups(card) {
  const [[found], groups] = [card.groupTable, card.groups.map((group) => group.observed)];
  const ends = groups.flatMap((one) =>
    one ? [one.rate.low, one.rate.high, one.risk ?? one.rate.value] : [],
  );
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const x = (value) => 4 + (72 * (value - low)) / (high - low || 1);
  const plot = ({ rate, risk }) =>
    el(
      "svg",
      { width: 80, height: 14, class: "interval", "aria-hidden": true },
      el("path", { d: `M${x(rate.low)},7 H${x(rate.high)}` }),
      el("circle", { cx: x(rate.value), cy: 7, r: 3.5 }),
      risk !== null && el("path", { d: `M${x(risk)},0 V14`, class: "foretold" }),
    );
  return (
    found &&
    el(
      "section",
      { class: "groups" },
      el("h3", {}, found.heading),
      table(found, (at) => groups[at] && plot(groups[at])),
      el(
        "p",
        { class: "hint interval-key" },
        "● observed, with its interval   ",
        el("b", {}, "|"),
        " the card’s",
      ),
    )
  );
}

/** The long tables, one topic at a time. `figures` has a drawing for some of the topics. */
export function moreEvidence(store, { topics }, figures) {
  const names = Object.keys(topics).filter((name) => topics[name].length);
  const shown = names.includes(store.state.topic) ? store.state.topic : null;
  const choose = (name) => store.set({ topic: name === shown ? null : name });
  const tabs = names.map((name) => [name, name]);
  return el(
    "div",
    { class: "panel evidence" },
    el(
      "div",
      { class: "row spread" },
      el("h2", {}, "More evidence"),
      choices("Evidence", tabs, shown, choose),
    ),
    shown && el("div", { class: "sections" }, figures[shown], topics[shown].map(section)),
  );
}
