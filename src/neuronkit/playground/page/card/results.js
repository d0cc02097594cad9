// How well the card did, in Python's own words and tables.

import { disclosure, el, hint, panel } from "../shared/dom.js";

function table({ header, rows }) {
  const line = (tag) => (cells) =>
    el(
      "tr",
      {},
      cells.map((text) => el(tag, {}, text)),
    );
  const head = header.length > 0 && el("thead", {}, line("th")(header));
  return el(
    "div",
    { class: "scrolls" },
    el("table", { class: "figures" }, head, el("tbody", {}, rows.map(line("td")))),
  );
}

function measure([name, value, interval, gloss]) {
  return el(
    "div",
    {},
    el("span", {}, name),
    el("b", {}, value),
    el("small", { title: "95% interval" }, interval.replace("-", "–")),
    el("small", {}, gloss),
  );
}

export function cardResults({ measures, details, cautions, notes, source }) {
  return [
    cautions.map((caution) => el("p", { class: "callout caution" }, caution)),
    panel(
      measures.title,
      hint(measures.method),
      el("div", { class: "measures" }, measures.rows.map(measure)),
      el(
        "div",
        {},
        details.map((section) => disclosure(section.heading, {}, table(section))),
      ),
      hint([source, ...notes].join("\n")),
    ),
  ];
}
