// How well the card did, in Python's own words and tables.

import { disclosure, hint, html, panel } from "../shared/dom.js";

function table({ header, rows }) {
  const line = (tag) => (cells) =>
    html(
      "tr",
      {},
      cells.map((text) => html(tag, {}, text)),
    );
  const head = header.length > 0 && html("thead", {}, line("th")(header));
  return html(
    "div",
    { class: "scrolls" },
    html("table", { class: "figures" }, head, html("tbody", {}, rows.map(line("td")))),
  );
}

function measure([name, value, interval, gloss]) {
  return html(
    "div",
    {},
    html("span", {}, name),
    html("b", {}, value),
    html("small", { title: "95% interval" }, interval.replace("-", "–")),
    html("small", {}, gloss),
  );
}

export function cardResults({ measures, details, cautions, notes, source }) {
  return [
    cautions.map((caution) => html("p", { class: "callout caution" }, caution)),
    panel(
      measures.title,
      hint(measures.method),
      html("div", { class: "measures" }, measures.rows.map(measure)),
      html(
        "div",
        {},
        details.map((section) => disclosure(section.heading, table(section))),
      ),
      hint([source, ...notes].join("\n")),
    ),
  ];
}
