// The controls that edit one column of a card: its cuts, its groups of categories and its points.

import { button, checkbox, entry, numberEntry } from "../shared/controls.js";
import { el } from "../shared/dom.js";
import { same } from "../shared/store.js";
import { signed } from "../shared/words.js";
import { membersOf, merged, moved, split, withCut, withFeature } from "./edits.js";
import { own } from "./settings.js";

const FLAGS = { blank: "blank", unseen: "anything else" };
const BOUNDS = { above: "over", at_least: "from", below: "under", at_most: "up to" };
// A slider has at least this many stops, unless its column has fewer whole numbers.
const STOPS = 25;

const tidy = (value) => +value.toPrecision(12);
const small = (text, label, onclick, off) =>
  button(text, onclick, { class: "small", "aria-label": label, off });

/** A special code's own line is no band to cut or merge. */
const isBand = ({ type, at_most }) => type === "band" && at_most === undefined;

export function columnEditor(store, work, spec) {
  const places = [...work.lines.keys()].filter((at) => work.lines[at].feature.column === spec.name);
  const drawn = work.card.columns.flatMap((column) => column.lines);
  // Python words each line, so a changed one waits for its reply.
  const textOf = (at) =>
    drawn.find((line) => same(line.feature, work.lines[at].feature))?.condition ?? "…";
  const editor = work.learned.kind === "checklist" ? itemEditor : linesEditor;
  return el("ul", { class: "editor" }, editor(store, work, spec, places, textOf));
}

function linesEditor(store, work, spec, places, textOf) {
  const { lines, change } = work;
  const { name } = spec;
  const { picked } = store.state;
  const holds = (at) => membersOf(lines[at].feature).some((one) => same(one, picked.member));
  const from = picked?.column === name ? places.find(holds) : undefined;
  const move = (to) => () => change({ lines: moved(lines, from, picked.member, to, spec) });
  const percentiles = own(work.learned.percentiles, name);
  const features = places.map((at) => lines[at].feature);
  const scale = percentiles && scaleOf(spec, percentiles, features);

  function chip(member) {
    const text = member.category ?? FLAGS[member.flag];
    const isPicked = from !== undefined && same(member, picked.member);
    return button(text, () => store.set({ picked: isPicked ? null : { column: name, member } }), {
      class: ["chip", member.flag && "flag"],
      "aria-pressed": isPicked,
      "aria-label": `Move ${text} of ${name}`,
    });
  }

  function line(at, rank) {
    const { feature, points } = lines[at];
    const next = places.includes(at + 1) && lines[at + 1].feature;
    const where = `line ${rank + 1} of ${name}`;
    const setPoints = (value) =>
      change({ lines: lines.with(at, { feature, points: value }), thresholds: work.thresholds });
    const middle = isBand(feature) ? middleOf(feature, percentiles, scale) : null;
    const merge = (text) =>
      small(text, `Merge ${where} with the next`, () => change({ lines: merged(lines, at, spec) }));
    const joins = next && !spec.tick && feature.type === "one_of" && next.type === "one_of";
    return [
      el(
        "li",
        { key: `line ${rank}` },
        el(
          "div",
          { class: "members" },
          (feature.type === "band" || spec.tick) &&
            el("span", {}, textOf(at).replace(/, or blank$/, "")),
          !spec.tick && membersOf(feature).map(chip),
          from !== undefined && from !== at && small("Move here", `Move to ${where}`, move(at)),
        ),
        isBand(feature) &&
          small(
            "Split",
            `Split ${where}`,
            () => change({ lines: split(lines, at, middle) }),
            middle === null,
          ),
        joins && merge("Merge ↓"),
        numberEntry(`Points of ${where}`, points, setPoints, { whole: true, lazy: true }),
      ),
      next &&
        isBand(feature) &&
        isBand(next) &&
        el(
          "li",
          { key: `cut ${rank}`, class: "cut" },
          cutControls(store, work, spec, scale, at, `Cut ${rank + 1} of ${name}`),
          merge("Merge"),
        ),
    ];
  }

  const shares = (feature) => feature.type === "band" || membersOf(feature).length > 1;
  return [
    places.map(line),
    from !== undefined &&
      shares(lines[from].feature) &&
      el("li", { key: "new" }, small("Move to a new line", null, move(null))),
  ];
}

/** The stretch that a column's sliders cover, in round steps: nearly all rows, and every cut. */
function scaleOf({ whole }, percentiles, features) {
  const cuts = features.filter(isBand).flatMap((band) => band.below ?? []);
  const ends = [...percentiles.slice(2, -2), ...cuts];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const fine = 10 ** Math.floor(Math.log10((most - least || 1) / STOPS));
  const step = tidy(whole ? Math.max(1, fine) : fine);
  const min = tidy(Math.floor(least / step) * step);
  return { min, max: tidy(Math.ceil(most / step) * step), step };
}

/** A round number with about half of a band's rows on each side, or null if they are all alike. */
function middleOf({ at_least = -Infinity, below = Infinity }, percentiles, { step }) {
  const inside = percentiles.filter((value) => at_least <= value && value < below);
  const median = inside.slice(inside.length >> 1).find((value) => value > inside[0]);
  const rounded = [step, step / 10].map((size) => tidy(Math.round(median / size) * size));
  return [...rounded, median].find((cut) => inside[0] < cut && cut <= inside.at(-1)) ?? null;
}

function cutControls(store, { lines, change }, spec, scale, at, label) {
  const cut = lines[at].feature.below;
  const [low, high] = [
    lines[at].feature.at_least ?? -Infinity,
    lines[at + 1].feature.below ?? Infinity,
  ];
  const move = (value, gesture) =>
    value === cut
      ? store.set({ dragged: null })
      : change({ lines: withCut(lines, at, value) }, gesture);
  // A cut stops short of its neighbours.
  function stop({ valueAsNumber: value }) {
    const within = tidy(Math.min(Math.max(value, low + scale.step), high - scale.step));
    return low < within && within < high ? within : cut;
  }
  const { dragged } = store.state;
  const shown = dragged?.label === label ? dragged.value : cut;
  return [
    el("input", {
      type: "range",
      ...scale,
      value: shown,
      "aria-label": label,
      oninput: ({ target }) => store.set({ dragged: { label, value: stop(target) } }),
      onchange: ({ target }) => move(stop(target), label),
      // A slide that ends where it began is no change.
      onpointerup: () => setTimeout(() => store.set({ dragged: null })),
    }),
    cutEntry(`${label}, exactly`, shown, spec, move, low, high),
  ];
}

/** A column of percentages holds fractions, and its cuts are typed as percentages. */
function cutEntry(label, cut, { unit }, onChange, low = -Infinity, high = Infinity) {
  const factor = unit === "%" ? 100 : 1;
  const format = (value) => String(tidy(value * factor));
  function parse(text) {
    const value = text === "" ? NaN : tidy(Number(text) / factor);
    if (low < value && value < high) return value;
    const ends = [
      low > -Infinity && `over ${format(low)}`,
      high < Infinity && `under ${format(high)}`,
    ];
    throw new Error(signed(`Give a number ${ends.filter(Boolean).join(" and ")}`.trim() + "."));
  }
  const attributes = { type: "number", step: "any" };
  return entry(label, cut, onChange, { parse, format, lazy: true, attributes });
}

/** A checklist's items stand alone: each has its own bound, or its own categories. */
function itemEditor(store, { lines, change }, spec, places, textOf) {
  return places.map((at, rank) => {
    const { feature } = lines[at];
    const where = `item ${rank + 1} of ${spec.name}`;
    const set = (changes) => change({ lines: withFeature(lines, at, changes) });
    const bound = (key) =>
      feature[key] !== undefined &&
      el(
        "label",
        { class: "check" },
        BOUNDS[key],
        cutEntry(`Cut ${BOUNDS[key]}, ${where}`, feature[key], spec, (cut) => set({ [key]: cut })),
      );
    const tick = (category) =>
      checkbox(category, feature.categories.includes(category), (on) => {
        const kept = (name) => (name === category ? on : feature.categories.includes(name));
        set({ categories: spec.categories.filter(kept) });
      });
    return el(
      "li",
      { key: rank },
      el(
        "div",
        { class: "members", role: "group", "aria-label": where },
        feature.type === "blank" && textOf(at),
        Object.keys(BOUNDS).map(bound),
        feature.categories && spec.categories.map(tick),
      ),
      el("b", {}, signed(lines[at].points)),
    );
  });
}
