// What to predict, how large a card may be, and where its threshold goes.

import { asOptions, checkbox, numberField, select, stepper } from "../shared/controls.js";
import { disclosure, el } from "../shared/dom.js";

const MODELS = [
  ["scorecard", "Scorecard"],
  ["checklist", "Checklist"],
];
const RULES = {
  risk: { title: "Risk above", unit: "% risk", usual: 0.5 },
  sensitivity: { title: "Catch at least", unit: "% of positives", usual: 0.9 },
  specificity: { title: "Clear at least", unit: "% of negatives", usual: 0.9 },
};

/** `settings` are those that apply to this table. `labels` are the target's classes, once known. */
export function cardOptions(store, settings, columns, labels) {
  const { target, positive, model, decide_by: rule, level } = settings;
  const size = settings.size ?? store.catalogue.cardSizes[model];
  const names = columns.map((column) => column.name);
  // The likely targets, those with two values, come first.
  const likely = columns.toSorted((one, other) => (other.values === 2) - (one.values === 2));
  const targets = asOptions(likely.map((column) => column.name));
  if (target === null) targets.unshift([null, "Choose…"]);
  const rules = Object.entries(RULES).map(([name, { title }]) => [name, title]);
  const unit = model === "scorecard" ? "columns" : "items";
  const sizes = { min: 1, max: store.catalogue.limits.CARD_SIZE };

  function columnList(list, summary) {
    const ticked = settings[list];
    const tick = (name) => (on) =>
      store.edit({ [list]: on ? [...ticked, name] : ticked.filter((other) => other !== name) });
    const boxes = names.map((name) => checkbox(name, ticked.includes(name), tick(name)));
    const title = ticked.length ? `${summary}: ${ticked.join(", ")}` : summary;
    return disclosure(title, {}, el("div", { class: "checks" }, boxes));
  }

  return el(
    "div",
    { class: "panel" },
    !target && el("h2", {}, "Which column holds the outcome to predict?"),
    el(
      "div",
      { class: "fields" },
      select("Predict", targets, target, (name) => store.edit({ target: name, positive: null })),
      labels &&
        select(
          "Positive class",
          asOptions(labels.toSorted()),
          labels.includes(positive) ? positive : labels[1],
          (name) => store.edit({ positive: name }),
        ),
      select("Kind of card", MODELS, model, (name) => store.edit({ model: name })),
      el(
        "div",
        { class: "field" },
        el("span", {}, `Most ${unit}`),
        stepper(unit, size, sizes, (count) => store.edit({ size: count })),
      ),
      select("Threshold", rules, rule, (name) =>
        store.edit({ decide_by: name, level: RULES[name].usual }),
      ),
      numberField(
        RULES[rule].unit,
        +(100 * level).toPrecision(6),
        (percent) => store.edit({ level: percent / 100 }),
        { min: 0.01, max: 99.99, lazy: true },
      ),
    ),
    el(
      "div",
      { class: "row lists" },
      columnList("ignore", "Leave out"),
      columnList("categorical", "Read as categories"),
    ),
  );
}
