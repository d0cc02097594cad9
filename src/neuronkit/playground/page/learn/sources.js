// Where the points come from: a sample, the user's hand, or two columns of a file.

import { asOptions, button, choices, select } from "../shared/controls.js";
import { fill, hint, html, row } from "../shared/dom.js";
import { createTablePicker } from "../shared/table-picker.js";

const EMPTY = {
  points: [],
  box: [-1.25, 1.25, -1.25, 1.25],
  names: ["x1", "x2"],
  labels: ["0", "1"],
};

/** A link holds a sample's name or points placed by hand, but never the rows of a user's file. */
export function createSources(context, settings, onCloud) {
  const send = context.channel();
  const columns = html("div", { class: "row" });
  const titles = Object.entries(context.catalogue.samples);
  const samples = choices("Samples", titles, settings.sample, (name) => loadSample(name, 0));
  const picker = createTablePicker(
    context,
    "Open or drop a CSV",
    settings.table?.reading ?? {},
    useTable,
  );

  function use(source, cloud, position) {
    Object.assign(settings, { sample: null, cloud: null, table: null }, source);
    samples.set(settings.sample);
    if (!settings.table) {
      fill(columns);
      picker.options.hidden = true;
    }
    context.remember();
    onCloud(cloud, position);
  }

  async function loadSample(name, position) {
    const cloud = await send("points/sample", { name });
    if (cloud) use({ sample: name }, cloud, position);
  }

  function useTable(file, outline) {
    const names = outline.columns.map((column) => column.name);
    const known = (table) =>
      table && [table.target, ...table.axes].every((name) => names.includes(name));
    const table = known(settings.table) ? settings.table : suggestion(outline.columns);
    if (table.axes.length < 2)
      context.notices.report(`${file.name} needs two columns of numbers and one of classes.`, send);
    else loadTable(file, outline, { ...table, reading: file.reading });
  }

  async function loadTable(file, outline, table) {
    const cloud = await send("points/table", { file, ...table });
    const names = asOptions(outline.columns.map((column) => column.name));
    const change = (changes) => loadTable(file, outline, { ...table, ...changes });
    fill(
      columns,
      select("Across", names, table.axes[0], (name) => change({ axes: [name, table.axes[1]] })),
      select("Up", names, table.axes[1], (name) => change({ axes: [table.axes[0], name] })),
      select("Target", names, table.target, (target) => change({ target, positive: null })),
      cloud &&
        select("Fire for", asOptions(cloud.classes), cloud.labels[1], (positive) =>
          change({ positive }),
        ),
      hint([...outline.notes, ...(cloud?.notes ?? [])].join(" ")),
    );
    if (cloud) use({ table }, cloud, 0);
  }

  const clear = () => use({ cloud: EMPTY }, EMPTY, 0);
  return {
    element: html(
      "div",
      { class: "toolbar" },
      row(samples, button("Blank", clear, { class: "chip" }), picker.button),
      columns,
      picker.options,
    ),
    take: picker.take,
    start(position) {
      if (settings.sample) return loadSample(settings.sample, position);
      if (settings.table)
        fill(columns, hint("A link holds settings but no data. Open the file again to go on."));
      return onCloud(settings.cloud ?? EMPTY, position);
    },
    edited(cloud) {
      if (settings.table) return;
      Object.assign(settings, { sample: null, cloud });
      samples.set(null);
      context.remember();
    },
  };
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
  return { target, axes: axes.map((column) => column.name) };
}
