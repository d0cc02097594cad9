// The card itself, with a field beside each column so that a case can be tried on it.

import { fill, hint, html } from "../shared/dom.js";
import { side, signed } from "../shared/words.js";

export function createSheet({ channel, notices }, onTotal) {
  const element = html("div", { class: "panel sheet" });
  const score = html("div", { class: "score", role: "status" });
  const send = channel({ notices: { ...notices, report: complain }, overlapping: true });
  const cells = new Map();
  let card;

  function complain(message) {
    highlight(null);
    fill(score, html("p", { class: "problem" }, message));
  }

  function highlight(scored) {
    for (const line of element.querySelectorAll("[data-line]")) {
      line.classList.toggle("scored", scored?.lines.includes(Number(line.dataset.line)) ?? false);
    }
    onTotal(scored?.total);
  }

  function entry({ name, categories, range }) {
    const oninput = ({ target }) => {
      cells.set(name, target.value);
      tryCase();
    };
    const shared = { oninput, "aria-label": `${name} of the case` };
    if (range)
      return html("input", {
        ...shared,
        type: "text",
        inputmode: "decimal",
        placeholder: range,
        value: cells.get(name),
      });
    if (!categories.includes(cells.get(name))) cells.delete(name);
    const option = (text) =>
      html("option", { value: text, selected: text === cells.get(name) }, text || "(blank)");
    return html("select", shared, ["", ...categories].map(option));
  }

  function column(spec) {
    const line = ({ condition, points, input }) =>
      html(
        "li",
        { "data-line": input },
        html("span", {}, condition),
        html("b", {}, signed(points)),
      );
    return html(
      "div",
      { class: "question" },
      html("div", {}, html("h3", {}, spec.name), entry(spec)),
      html("ul", {}, spec.lines.map(line)),
    );
  }

  async function tryCase() {
    const own = card;
    const scored = await send("card/case", { model: card.model, cells: Object.fromEntries(cells) });
    if (own !== card || scored === undefined) return;
    highlight(scored);
    const figure = (label, value, look) =>
      html("div", { class: look }, html("span", {}, label), html("b", {}, value));
    fill(
      score,
      scored && [
        figure("Total", signed(scored.total)),
        scored.risk && figure("Risk", scored.risk),
        figure("Prediction", card.labels[Number(scored.positive)], side(scored.positive)),
        hint(scored.doubts.join(" ")),
      ],
    );
  }

  return {
    element,
    show(fitted) {
      card = fitted;
      fill(
        element,
        html("h2", {}, card.title),
        hint("Add up the points, or fill in the fields to try a case."),
        html("div", {}, card.columns.map(column)),
        card.kind === "checklist" && hint("Any other answer scores 0, blanks included."),
        html("p", { class: "rule" }, card.rule),
        score,
      );
      tryCase();
    },
  };
}
