// What to predict, how large a card may be, and where its threshold goes.

import { asOptions, checkbox, field, select, stepper } from "../shared/controls.js";
import { disclosure, html } from "../shared/dom.js";

const MODELS = [
  ["scorecard", "Scorecard"],
  ["checklist", "Checklist"],
];
const RULES = [
  ["risk", "Flag a risk above"],
  ["sensitivity", "Catch at least"],
  ["specificity", "Clear at least"],
];
const FIRST_LEVELS = { risk: 0.5, sensitivity: 0.9, specificity: 0.9 };

export function cardOptions(settings, columns, card, limits, change) {
  const names = columns.map((column) => column.name);
  // The likely targets, those with two values, come first.
  const targets = columns.toSorted((one, other) => (other.values === 2) - (one.values === 2));
  const targetOptions = [...(settings.target ? [] : [[null, "Choose…"]]), ...asOptions(targets.map((column) => column.name))];
  const labels = card?.target === settings.target ? card.labels : null;
  const unit = settings.model === "scorecard" ? "columns" : "items";

  function columnList(name, summary) {
    const box = (column) =>
      checkbox(column, settings[name].includes(column), (on) => {
        const others = settings[name].filter((other) => other !== column);
        change({ [name]: on ? [...others, column] : others });
      }, `${name} ${column}`);
    const count = settings[name].length ? `: ${settings[name].length}` : "";
    return disclosure(summary + count, html("div", { class: "checks" }, names.filter((column) => column !== settings.target).map(box)));
  }

  return [
    html(
      "div",
      { class: "fields" },
      select("Predict", targetOptions, settings.target, (target) => change({ target, positive: null })),
      labels && select("Positive class", asOptions(labels), settings.positive ?? labels[1], (positive) => change({ positive })),
      select("Kind of card", MODELS, settings.model, (model) => change({ model })),
      html("div", { class: "field" }, html("span", {}, `Most ${unit}`), stepper(unit, settings.size, { min: 1, max: limits.CARD_SIZE }, (size) => change({ size }))),
      select("Threshold", RULES, settings.decide_by, (rule) => change({ decide_by: rule, level: FIRST_LEVELS[rule] })),
      levelField(settings, change),
    ),
    html("div", { class: "row lists" }, columnList("ignore", "Leave out (--ignore)"), columnList("categorical", "Read as categories (--categorical)")),
  ];
}

function levelField({ decide_by: rule, level }, change) {
  const label = { risk: "% risk", sensitivity: "% of positives", specificity: "% of negatives" }[rule];
  const onchange = ({ target }) => target.reportValidity() && change({ level: target.valueAsNumber / 100 });
  const value = +(100 * level).toFixed(1);
  return field(label, html("input", { type: "number", min: 0.1, max: 99.9, step: "any", required: true, value, onchange, "data-key": "level" }));
}
