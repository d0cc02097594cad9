// What to predict, how large a card may be, and where its threshold goes.

import { asOptions, checkbox, select, stepper } from "../shared/controls.js";
import { disclosure, fill, html } from "../shared/dom.js";

const MODELS = [
  ["scorecard", "Scorecard"],
  ["checklist", "Checklist"],
];
const RULES = [
  ["risk", "Risk above"],
  ["sensitivity", "Catch at least"],
  ["specificity", "Clear at least"],
];
const LEVELS = {
  risk: { label: "% risk", usual: 0.5 },
  sensitivity: { label: "% of positives", usual: 0.9 },
  specificity: { label: "% of negatives", usual: 0.9 },
};

/** The controls stay in place while a fit comes and goes, so that typing is never interrupted. */
export function createOptions(settings, columns, limits, change) {
  const names = columns.map((column) => column.name);
  // The likely targets, those with two values, come first.
  const targets = columns.toSorted((one, other) => (other.values === 2) - (one.values === 2));
  const targetOptions = [[null, "Choose…"], ...asOptions(targets.map((column) => column.name))];
  const prompt = html("h2", {}, "Which column holds the outcome to predict?");
  const positive = html("div", { hidden: true });
  const size = html("div", { class: "field" });
  const rule = select("Threshold", RULES, settings.decide_by, (name) =>
    change({ decide_by: name, level: LEVELS[name].usual }),
  );
  const levelLabel = html("span", {});
  const level = html("input", {
    type: "number",
    min: 0.01,
    max: 99.99,
    step: "any",
    required: true,
  });
  level.addEventListener(
    "change",
    () => level.reportValidity() && change({ level: level.valueAsNumber / 100 }),
  );

  function chooseTarget(target) {
    positive.hidden = true;
    change({ target, positive: null });
  }

  function columnList(list, summary) {
    const tick = (name) => (on) =>
      change({
        [list]: on ? [...settings[list], name] : settings[list].filter((other) => other !== name),
      });
    const boxes = names.map((name) => checkbox(name, settings[list].includes(name), tick(name)));
    const details = disclosure(summary, html("div", { class: "checks" }, boxes));
    details.open = settings[list].length > 0;
    return details;
  }

  return {
    parts: [
      prompt,
      html(
        "div",
        { class: "fields" },
        select("Predict", targetOptions, settings.target, chooseTarget),
        positive,
        select("Kind of card", MODELS, settings.model, (model) => change({ model })),
        size,
        rule,
        html("label", { class: "field" }, levelLabel, level),
      ),
      html(
        "div",
        { class: "row lists" },
        columnList("ignore", "Leave out"),
        columnList("categorical", "Read as categories"),
      ),
    ],
    showSettings() {
      prompt.hidden = Boolean(settings.target);
      const unit = settings.model === "scorecard" ? "columns" : "items";
      const sizes = { min: 1, max: limits.CARD_SIZE };
      fill(
        size,
        html("span", {}, `Most ${unit}`),
        stepper(unit, settings.size, sizes, (count) => change({ size: count })),
      );
      rule.control.selectedIndex = RULES.findIndex(([name]) => name === settings.decide_by);
      levelLabel.textContent = LEVELS[settings.decide_by].label;
      level.value = +(100 * settings.level).toFixed(2);
    },
    showClasses(labels) {
      positive.hidden = false;
      fill(
        positive,
        select("Positive class", asOptions(labels.toSorted()), labels[1], (name) =>
          change({ positive: name }),
        ),
      );
    },
  };
}
