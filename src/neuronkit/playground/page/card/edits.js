// Edits to a learned card. They change its lines as they stand in the model file, and Python
// refits and measures the result.
//
// `state.edits` is `{ of, lines, thresholds }`. They apply only to the learned card whose
// fingerprint is `of`. A line is `{ feature, points }`. While `thresholds` is null the points are
// refitted after each edit; once a point or a threshold has been typed, all stay as they are shown.

/**
 * The card on show and the means to edit it.
 *
 * - `answer` is the reply that Download and dimming go by, and `card` the latest to draw.
 * - `lines` and `thresholds` are those to edit next: an edit shows before its reply comes.
 */
export function askEdit(store, fit, request) {
  const learned = fit.last;
  const edits = store.state.edits?.of === learned.fingerprint ? store.state.edits : null;
  const body = edits && fit.current && editRequest(edits, request, learned);
  const edited = store.ask("card/edit", body);
  const card = edits && edited.last?.learned === learned.fingerprint ? edited.last : learned;
  const waiting = edits && !edited.current;
  const drawn = card.columns.flatMap((column) => column.lines);
  const lines = waiting ? edits.lines : drawn.map(({ feature, points }) => ({ feature, points }));
  const thresholds = edits?.thresholds ?? card.thresholds;
  // A checklist's items are worth one point each, so there is nothing to refit.
  const keeps = Boolean(edits?.thresholds) || learned.kind === "checklist";
  const change = (changes, gesture) => {
    const next = { of: learned.fingerprint, lines, thresholds: keeps ? thresholds : null };
    store.edit(
      { edits: { ...next, ...changes }, picked: null, dragged: null, sliding: null },
      gesture,
    );
  };
  const byHand = Boolean(edits?.thresholds);
  return { answer: edits ? edited : fit, card, learned, edits, byHand, lines, thresholds, change };
}

function editRequest({ lines, thresholds }, request, { model, facts, cautions }) {
  const { file, row_weight, by, decide_by, level, pdo } = request;
  return {
    ...(thresholds ? { thresholds } : { decide_by, level, pdo }),
    lines: lines.map(({ feature, points }) => [feature, points]),
    file,
    model,
    row_weight,
    by,
    cautions,
    group: facts.group,
    weighting: facts.weighting,
  };
}

// Each of these takes the lines and a position among them, and gives new lines.

const but = (line, changes) => ({ ...line, feature: { ...line.feature, ...changes } });

export const withFeature = (lines, at, changes) => lines.with(at, but(lines[at], changes));

/** The cut between this band and the next. */
export const withCut = (lines, at, cut) =>
  withFeature(withFeature(lines, at, { below: cut }), at + 1, { at_least: cut });

export const split = (lines, at, cut) =>
  lines.toSpliced(
    at,
    1,
    but(lines[at], { below: cut }),
    but(lines[at], { at_least: cut, blank: false }),
  );

/** This line takes in the next, and keeps its points. */
export function merged(lines, at, spec) {
  const [one, next] = [lines[at].feature, lines[at + 1].feature];
  const joined =
    one.type === "band"
      ? { below: next.below }
      : {
          categories: spec.categories.filter((name) =>
            [one, next].some((part) => part.categories.includes(name)),
          ),
          unseen: Boolean(one.unseen || next.unseen),
        };
  const blank = Boolean(one.blank || next.blank);
  return lines.toSpliced(at, 2, but(lines[at], { ...joined, blank }));
}

/** What can be moved off a line. Each is `{ category }`, `{ flag: "unseen" }` or `{ flag: "blank" }`. */
export const membersOf = ({ type, categories = [], unseen, blank }) => [
  ...categories.map((category) => ({ category })),
  ...(unseen ? [{ flag: "unseen" }] : []),
  ...(blank || type === "blank" ? [{ flag: "blank" }] : []),
];

/** `to` is another line's position, or null for a new line. `spec` gives the categories' order. */
export function moved(lines, at, { category, flag }, to, spec) {
  const { column } = lines[at].feature;
  const empty = { type: "one_of", column, categories: [] };
  function changed(line, holds) {
    const feature = line.feature.type === "blank" ? { ...empty, blank: true } : line.feature;
    if (flag) return { ...line, feature: { ...feature, [flag]: holds } };
    const kept = (name) => (name === category ? holds : feature.categories.includes(name));
    return { ...line, feature: { ...feature, categories: spec.categories.filter(kept) } };
  }
  const left = lines.with(at, changed(lines[at], false));
  const end = lines.findLastIndex((line) => line.feature.column === column) + 1;
  const alone =
    flag === "blank"
      ? { ...lines[at], feature: { type: "blank", column } }
      : changed({ ...lines[at], feature: empty }, true);
  const placed =
    to === null
      ? left.toSpliced(flag ? end : at + 1, 0, alone)
      : left.with(to, changed(left[to], true));
  return placed.filter(({ feature }) => feature.type !== "one_of" || membersOf(feature).length);
}
