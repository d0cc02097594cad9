// The settings of a fit, and the request that they imply for one table.

export const FIT = {
  target: null,
  outcome: null, // Guessed from the target.
  positive: null,
  time: null,
  horizons: [],
  ignore: [],
  categorical: [],
  order: {},
  special: {},
  missing: {},
  group: null,
  row_weight: null,
  weighting: null,
  split_by: null,
  by: [],
  sizes: false,
  model: "scorecard",
  size: null, // The learner's own default.
  pdo: null,
  decide_by: "default",
  level: 0.5,
};
// With more different numbers than this, `neuronkit fit` too refuses to take them for classes.
const MOST_NUMBERED_CLASSES = 20;

/** A column may have any name, such as "constructor". */
export const own = (byColumn, name) => (Object.hasOwn(byColumn, name) ? byColumn[name] : undefined);

export const only = (byColumn, keeps) =>
  Object.fromEntries(Object.entries(byColumn).filter(([name]) => keeps(name)));

/** A choice that does not suit this table or outcome is set aside, and kept for one that it suits. */
export function applicable(state, columns, sample) {
  const has = (name) => columns.some((column) => column.name === name);
  const target = [state.target, sample?.target].find(has) ?? null;
  const { numeric, values } = columns.find((column) => column.name === target) ?? {};
  const outcome =
    state.outcome ?? (numeric && values > MOST_NUMBERED_CLASSES ? "number" : "classes");
  const time = outcome === "time" && state.time !== target && has(state.time) ? state.time : null;
  const isInput = (name) => has(name) && name !== target && name !== time;
  const input = (name) => (isInput(name) ? name : null);
  const order = only(state.order, isInput);
  const { positive, model, pdo, decide_by, level } = outcome === "classes" ? state : FIT;
  return {
    target,
    outcome,
    positive: outcome === "time" ? state.positive : positive,
    time,
    horizons: time ? state.horizons : [],
    ignore: state.ignore.filter(isInput),
    categorical: state.categorical.filter(isInput),
    order: outcome === "grades" ? { ...order, [target]: own(state.order, target) ?? null } : order,
    special: only(state.special, isInput),
    missing: only(state.missing, has),
    group: input(state.group),
    row_weight: input(state.row_weight),
    weighting: input(state.row_weight) && state.weighting,
    split_by: input(state.split_by),
    by: state.by.filter(isInput),
    sizes: state.sizes,
    model,
    size: state.size,
    pdo: model === "scorecard" ? pdo : null,
    decide_by,
    level,
  };
}

/** Python's `CardAsked`, or null while the outcome is still to be chosen. */
export function fitRequest({ outcome, missing, horizons, ...settings }, file) {
  if (!settings.target || (outcome === "time" && !settings.time)) return null;
  const blanks = Object.entries(missing).flatMap(([name, texts]) =>
    texts.map((text) => `${name}=${text}`),
  );
  const reading = { ...file.reading, missing: [...(file.reading.missing ?? []), ...blanks] };
  return {
    ...settings,
    regress: outcome === "number",
    horizons: horizons.length ? horizons : null,
    file: { ...file, reading },
  };
}
