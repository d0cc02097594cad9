// What to predict, how large a card may be, where its threshold goes, and how it is tested.

import { asOptions, button, checkbox, numberField, select, stepper } from "../shared/controls.js";
import { el, hint } from "../shared/dom.js";
import { columnSummary, columnTable, listField, numbers, orderField } from "./columns.js";

const OUTCOMES = [
  ["classes", "Two classes"],
  ["grades", "Ordered grades"],
  ["number", "A number"],
  ["time", "Time to an event"],
];
const MODELS = [
  ["scorecard", "Scorecard"],
  ["checklist", "Checklist"],
];
const RULES = {
  default: { title: "Automatic", usual: 0.5 },
  risk: { title: "Risk above", unit: "% risk", usual: 0.5 },
  sensitivity: { title: "Catch at least", unit: "% of positives", usual: 0.9 },
  specificity: { title: "Clear at least", unit: "% of negatives", usual: 0.9 },
};
const SCALES = [
  [null, "Small points"],
  ...[20, 40, 50].map((pdo) => [pdo, `${pdo}, for a lender`]),
];

/** `settings` are those that apply to this table, and `fit` is its latest fit, if it has had one. */
export function cardOptions(store, settings, columns, fit, byHand) {
  const { target, outcome, model, time } = settings;
  const size = settings.size ?? store.catalogue.cardSizes[model];
  // The likely targets, those with two values, come first.
  const likely = columns.toSorted((one, other) => (other.values === 2) - (one.values === 2));
  const others = columns.filter((column) => column.name !== target);
  const unit = model === "scorecard" ? "columns" : "items";
  const sizes = { min: 1, max: store.catalogue.limits.CARD_SIZE };
  const chooseTarget = (name) =>
    store.edit({ target: name, positive: null, outcome: outcome === "time" ? "time" : null });
  const ofTarget = fit?.asked.target === target ? fit.last : null;
  const targetColumn = columns.find((column) => column.name === target);

  const { drawer } = store.state;
  const opener = (name, text) =>
    button(text, () => store.set({ drawer: drawer === name ? null : name }), {
      class: "opener",
      "aria-expanded": drawer === name,
    });
  return el(
    "div",
    { class: "panel" },
    !target && el("h2", {}, "Which column holds the outcome to predict?"),
    outcome === "time" &&
      !time &&
      el("h2", {}, "Which column says how long each case was followed?"),
    el(
      "div",
      { class: "fields" },
      columnMenu("Predict", likely, target, chooseTarget),
      select("Outcome", OUTCOMES, outcome, (name) => store.edit({ outcome: name })),
      outcome === "time" && [
        columnMenu("Follow-up time", others, time, (name) => store.edit({ time: name })),
        listField("Horizons", settings.horizons, (horizons) => store.edit({ horizons }), {
          read: numbers,
          placeholder: "automatic",
        }),
      ],
      ["classes", "time"].includes(outcome) &&
        positiveMenu(store, settings, targetColumn, ofTarget),
      outcome === "classes" &&
        select("Kind of card", MODELS, model, (name) => store.edit({ model: name })),
      el(
        "div",
        { class: "field" },
        el("span", {}, `Most ${unit}`),
        stepper(unit, size, sizes, (count) => store.edit({ size: count })),
      ),
      outcome === "classes" && !byHand && thresholdFields(store, settings),
    ),
    outcome === "grades" && target && orderField(store, settings, targetColumn),
    el(
      "div",
      { class: "row openers" },
      opener("columns", "Columns"),
      opener("testing", "Testing and scale"),
      hint([columnSummary(settings, fit?.last), testingSummary(settings)].flat().join(" · ")),
    ),
    drawer === "columns" && columnTable(store, settings, columns, fit),
    drawer === "testing" && testing(store, settings, others),
  );
}

function columnMenu(label, columns, chosen, onChange, none) {
  const options = asOptions(columns.map((column) => column.name));
  if (none || chosen === null) options.unshift([null, none ?? "Choose…"]);
  return select(label, options, chosen, onChange);
}

/** It is there before any fit, since Python may have to be told which value is the event. */
function positiveMenu(store, { outcome, positive }, column, card) {
  const classes = card?.classes.length ? card.classes : (column?.levels ?? []);
  const named = (label) => classes.find((name) => name.toLowerCase() === label?.toLowerCase());
  const chosen = named(positive) ?? named(card?.positive) ?? null;
  const options = [...(chosen === null ? [[null, "Automatic"]] : []), ...asOptions(classes)];
  const label = outcome === "time" ? "Event" : "Positive class";
  return (
    classes.length === 2 && select(label, options, chosen, (name) => store.edit({ positive: name }))
  );
}

function thresholdFields(store, { decide_by: rule, level }) {
  const rules = Object.entries(RULES).map(([name, { title }]) => [name, title]);
  return [
    select("Threshold", rules, rule, (name) =>
      store.edit({ decide_by: name, level: RULES[name].usual }),
    ),
    RULES[rule].unit &&
      numberField(
        RULES[rule].unit,
        +(100 * level).toPrecision(6),
        (percent) => store.edit({ level: percent / 100 }),
        { min: 0.01, max: 99.99, lazy: true },
      ),
  ];
}

/** So that no setting applies unseen while its drawer is shut. */
const testingSummary = ({ split_by, by, pdo }) =>
  [
    split_by && `held out by ${split_by}`,
    by.length && `subgroups of ${by.join(", ")}`,
    pdo && `${pdo} points double the odds`,
  ].filter(Boolean);

function testing(store, settings, columns) {
  const { split_by, by, sizes, pdo, outcome, model } = settings;
  const tick = (name) => (on) =>
    store.edit({
      by: on ? [...by, name] : by.filter((other) => other !== name),
      topic: "Subgroups",
    });
  const holdOut = (name) => store.edit({ split_by: name });
  const inputs = columns.filter((column) => column.name !== settings.time);
  return el(
    "div",
    { class: "stack" },
    el(
      "div",
      { class: "fields roomy" },
      columnMenu("Hold out by", inputs, split_by, holdOut, "Random folds"),
      outcome === "classes" &&
        model === "scorecard" &&
        select("Points to double the odds", SCALES, pdo, (points) => store.edit({ pdo: points })),
      checkbox("Compare sizes", sizes, (on) =>
        store.edit({ sizes: on, topic: "Size and stability" }),
      ),
    ),
    hint(
      "Held out by a date, earlier rows predict later ones. By a site, each is left out in turn.",
    ),
    el("h3", {}, "Subgroups"),
    el(
      "div",
      { class: "checks", role: "group", "aria-label": "Subgroups" },
      inputs.map(({ name }) => checkbox(name, by.includes(name), tick(name))),
    ),
  );
}
