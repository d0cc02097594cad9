// Where the points come from: a sample, two columns of a file, or else the user's hand.
// A link holds a sample's name and the points placed by hand, but never the rows of a file.

import { asOptions, button, choices, select } from "../shared/controls.js";
import { el, hint, row } from "../shared/dom.js";
import { same } from "../shared/store.js";
import { NO_FILE, readingFields, tableFile, tablePicker } from "../shared/table-picker.js";
import { END } from "../shared/transport.js";

const EMPTY = {
  points: [],
  box: [-1.25, 1.25, -1.25, 1.25],
  names: ["x1", "x2"],
  labels: ["0", "1"],
};
const REWOUND = { position: 0, playing: false };

/** `table` is the choice of a file's columns. `cloud`, the user's own points, outlasts both. */
export const SOURCES = { sample: "clusters", table: null, cloud: null, ...NO_FILE };

/** `cloud` is undefined until the points of the present settings are known. `shown` never is. */
export function sources(store) {
  const { sample, table, cloud: own, file, fileName } = store.state;
  const picker = tablePicker(store, "Open or drop a CSV", {
    objection: (name, { columns }) =>
      suggestion(columns).axes.length < 2 &&
      `${name} needs two columns of numbers and one of classes.`,
    changes: ({ columns }) => ({ ...REWOUND, sample: null, table: applicable(table, columns) }),
  });
  const ofSample = store.ask("points/sample", sample && { name: sample });
  const ofFile = !sample && table && file && fileSource(store);
  const asked = ofFile?.points ?? (sample && ofSample);
  const cloud = asked ? asked.current : (!table && own) || EMPTY;
  const use = (changes) => store.edit({ ...NO_FILE, sample: null, table: null, ...changes });
  const onPoints = (points) => use({ cloud: { ...cloud, points }, position: END, playing: false });

  const titles = Object.entries(store.catalogue.samples);
  const mine = own?.points.length > 0;
  const chips = choices(
    "Samples",
    mine ? [...titles, ["", "My points"]] : titles,
    sample ?? (table ? null : ""),
    (name) => use({ ...REWOUND, sample: name || null }),
  );
  const blank = button("Blank", () => use({ ...REWOUND, cloud: EMPTY }), { class: "chip" });
  const reopen = `A link holds settings but no data. Open ${fileName ?? "the file"} again to go on.`;
  return {
    cloud,
    shown: cloud || ((!ofFile || ofFile.sameFile) && asked.last) || EMPTY,
    onPoints: !ofFile && ((points) => cloud && onPoints(points)),
    byHand: !sample && !table,
    take: picker.take,
    part: el(
      "div",
      { class: "toolbar" },
      row(chips, blank, picker.button),
      ofFile?.parts,
      !sample && table && !file && hint(reopen),
      picker.refusal,
    ),
  };
}

function fileSource(store) {
  const file = tableFile(store.state.file, store.state.reading);
  const outline = store.ask("table", file);
  const columns = outline.asked?.content === file.content && outline.last.columns;
  const table = columns && applicable(store.state.table, columns);
  const points = store.ask("points/table", outline.current && { file, ...table });
  const sameFile = same(points.asked?.file, file);
  if (points.refused && sameFile) {
    // Only a menu has changed since this file last gave points, so the menu goes back.
    const { axes, target, positive } = points.asked;
    store.wanted = null;
    store.set({ table: { axes, target, positive } });
    store.report(points.failure);
  }
  return {
    points,
    sameFile,
    parts: [
      columns && columnMenus(store, table, outline.last, sameFile && points),
      readingFields(file, (reading) => store.edit({ reading })),
    ],
  };
}

function columnMenus(store, table, outline, points) {
  const { axes, target, positive } = table;
  const names = asOptions(outline.columns.map((column) => column.name));
  const change = (changes) => store.edit({ ...REWOUND, table: { ...table, ...changes } });
  const axisMenu = (label, axis) =>
    select(label, names, axes[axis], (name) =>
      change({ axes: name === axes[1 - axis] ? axes.toReversed() : axes.with(axis, name) }),
    );
  const cloud = points && points.asked.target === target && points.last;
  return row(
    axisMenu("Across", 0),
    axisMenu("Up", 1),
    select("Target", names, target, (name) => change({ target: name, positive: null })),
    cloud &&
      select(
        "Fire for",
        asOptions(cloud.classes),
        cloud.classes.includes(positive) ? positive : cloud.labels[1],
        (name) => change({ positive: name }),
      ),
    hint([...outline.notes, ...(cloud?.notes ?? [])].join(" ")),
  );
}

/** The chosen columns if this table has them all, and otherwise a suggestion. */
function applicable(table, columns) {
  const has = (name) => columns.some((column) => column.name === name);
  if (!table || ![table.target, ...table.axes].every(has)) return suggestion(columns);
  return { axes: table.axes, target: table.target, positive: table.positive ?? null };
}

/** A target with few values, at either end of the table, against numbers with many. */
function suggestion(columns) {
  const counts = columns.map((column) => column.values).filter((count) => count > 1);
  const likely = [columns.at(-1), ...columns];
  const target = (likely.find((column) => column.values === Math.min(...counts)) ?? likely[0]).name;
  const variety = ({ name, values }) =>
    /(^|[ _])id$|I[Dd]$/.test(name) ? 0 : Math.min(values, 12);
  const numeric = columns.filter((column) => column.numeric && column.name !== target);
  const axes = numeric.toSorted((one, other) => variety(other) - variety(one)).slice(0, 2);
  return { axes: axes.map((column) => column.name), target, positive: null };
}
