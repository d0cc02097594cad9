// A truth table whose outputs can be clicked. `cells` has a list for each output.

import { button } from "../shared/controls.js";
import { html } from "../shared/dom.js";

export function withCellChanged(table, output, row, dontCares) {
  const value = table.cells[output][row];
  const next = value === 0 ? 1 : value === 1 && dontCares ? null : 0;
  return { ...table, cells: table.cells.with(output, table.cells[output].with(row, next)) };
}

/** One input more, which changes nothing yet, or one fewer. */
export function withInputs(table, count) {
  const grows = count > table.inputs.length;
  const taken = [...table.inputs, ...table.outputs];
  const name = [..."abcdefghijklmnopq"].find((letter) => !taken.includes(letter));
  return {
    outputs: table.outputs,
    inputs: [...table.inputs, name].slice(0, count),
    cells: table.cells.map((column) =>
      column.flatMap((value, row) => (grows ? [value, value] : row % 2 ? [] : [value])),
    ),
  };
}

export function truthTable({ table, rows, proof }, chosen, { onRow, onCell }) {
  const line = (bits, row) => {
    const inputs = table.inputs.map((name, at) => `${name} = ${bits[at]}`).join(", ");
    const radio = {
      type: "radio",
      name: "row",
      checked: row === chosen,
      "aria-label": `Run ${inputs}`,
      "data-key": row,
    };
    const output = (name, at) => {
      const value = table.cells[at][row];
      const onclick = (event) => {
        event.stopPropagation();
        onCell(at, row);
      };
      return button(value ?? "–", onclick, {
        class: ["bit", ["quiet", "firing"][value]],
        "aria-label": `${name} for ${inputs}: ${value ?? "don’t care"}`,
        "data-key": `${at} ${row}`,
      });
    };
    return html(
      "tr",
      { class: row === chosen && "chosen", onclick: () => onRow(row) },
      html("td", {}, html("input", radio)),
      bits.map((bit) => html("td", {}, bit)),
      table.outputs.map((name, at) => html("td", {}, output(name, at))),
      html("td", { class: "mark" }, proof?.rows.includes(row) ? "◆" : ""),
    );
  };
  const names = [...table.inputs, ...table.outputs].map((name) =>
    html("th", { scope: "col" }, name),
  );
  const head = html("thead", {}, html("tr", {}, html("td", {}), names, html("td", {})));
  return html("table", {}, head, html("tbody", {}, rows.map(line)));
}
