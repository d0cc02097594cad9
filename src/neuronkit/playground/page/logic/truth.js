// From an expression or a clicked truth table to the smallest neuron or network.
// A table's `cells` has a list for each output, with null where either answer will do.

import { button, checkbox, choices, field, stepper } from "../shared/controls.js";
import { networkDiagram } from "../shared/diagram.js";
import { disclosure, el, hint, panel, paragraphs, resultOf } from "../shared/dom.js";
import { proofText } from "../shared/proof.js";
import { counted, equation } from "../shared/words.js";

const EXAMPLES = [
  ["a and b", "AND"],
  ["a xor b", "XOR"],
  ["a and (b or c)", "a and (b or c)"],
  ["a + b + c >= 2", "Majority"],
  ["sum = a xor b; carry = a and b", "Half adder"],
  ["(s and a) or (not s and b)", "Selector"],
  ["a xor b xor c xor d", "Parity"],
];

export function drawTruth(store, catalogue) {
  const { source, dontCares } = store.state;
  const typed = typeof source === "string";
  // An expression's table comes at once, so that it can be clicked while the search goes on.
  const parsed = store.ask("logic/table", typed && source.trim() && { source }, { inline: true });
  const table = typed ? parsed.current : source;
  const solved = store.ask("logic", table && { source: table });
  const shown = table ?? solved.asked?.source ?? parsed.last;
  const expression = el("input", {
    type: "text",
    class: "expression",
    value: typed ? source : "",
    oninput: ({ target }) => store.edit({ source: target.value }, "typing"),
    spellcheck: false,
    autocapitalize: "off",
    placeholder: "a and not b",
    "aria-invalid": parsed.refused,
  });
  // A half-typed expression is no cause for alarm, so its message goes under the field.
  const problem = el("p", { class: "problem", role: "status" }, parsed.refused && parsed.failure);
  const counts = { min: 1, max: catalogue.limits.LOGIC_INPUTS };
  const resize = (count) => store.edit({ source: withInputs(shown, count) });
  return {
    model: solved.current?.model,
    fileName: "logic",
    suits: () => true,
    parts: [
      choices("Examples", EXAMPLES, source, (example) => store.edit({ source: example })),
      el(
        "div",
        { class: "columns wide-right" },
        panel(
          null,
          el("div", {}, field("Type an expression", expression), problem),
          shown && [
            el(
              "div",
              { class: "row spread" },
              hint("Or click the outputs."),
              el(
                "div",
                { class: "row" },
                "Inputs",
                stepper("inputs", shown.inputs.length, counts, resize),
              ),
            ),
            el(
              "div",
              { class: ["scrolls truth", resultOf({ current: table })] },
              truthTable(store, shown, solved.current?.proof),
            ),
          ],
          checkbox("Allow “don’t care” (–)", dontCares, (on) => store.edit({ dontCares: on })),
        ),
        el(
          "div",
          { class: ["panel", resultOf(solved)] },
          solved.last && solution(store, solved.last),
        ),
      ),
    ],
  };
}

/** One input more, which changes nothing yet, or one fewer. */
function withInputs(table, count) {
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

function truthTable(store, table, proof) {
  const { inputs, outputs, cells } = table;
  const { dontCares, proofOpen } = store.state;
  const chosen = Math.min(store.state.row, cells[0].length - 1);

  function line(_, row) {
    const bits = [...row.toString(2).padStart(inputs.length, "0")];
    const values = inputs.map((name, at) => `${name} = ${bits[at]}`).join(", ");
    const radio = {
      type: "radio",
      name: "row",
      checked: row === chosen,
      "aria-label": `Run ${values}`,
    };
    function output(name, at) {
      const value = cells[at][row];
      const next = value === 0 ? 1 : value === 1 && dontCares ? null : 0;
      const flipped = () => ({ ...table, cells: cells.with(at, cells[at].with(row, next)) });
      return button(value ?? "–", () => store.edit({ source: flipped() }), {
        class: ["bit", ["quiet", "firing"][value]],
        "aria-label": `${name} for ${values}: ${value ?? "don’t care"}`,
      });
    }
    return el(
      "tr",
      { class: row === chosen && "chosen", onclick: () => store.set({ row }) },
      el("td", {}, el("input", radio)),
      bits.map((bit) => el("td", {}, bit)),
      outputs.map((name, at) => el("td", {}, output(name, at))),
      el("td", { class: "mark" }, proofOpen && proof?.rows.includes(row) && "◆"),
    );
  }

  const names = [...inputs, ...outputs].map((name) => el("th", { scope: "col" }, name));
  const head = el("thead", {}, el("tr", {}, el("td", {}), names, el("td", {})));
  return el("table", {}, head, el("tbody", {}, cells[0].map(line)));
}

function solution(store, { neurons, proof, remark, diagram, words, signals: rows }) {
  const signals = rows[Math.min(store.state.row, rows.length - 1)];
  const title =
    neurons === 1 && !proof
      ? "One neuron can do this"
      : `A network of ${counted(neurons, "neuron")}`;
  const ontoggle = ({ target }) => store.set({ proofOpen: target.open });
  return [
    el("div", { role: "status" }, el("h2", {}, title), hint(remark)),
    networkDiagram({ diagram, signals, arriving: (link) => signals[link.source] > 0 }),
    hint("A neuron shows its threshold, and a wire its weight. Choose a row to see it run."),
    el("div", { class: "equations" }, paragraphs(words.map(equation))),
    proof &&
      disclosure(
        `Why one neuron cannot compute ${proof.target}`,
        { open: store.state.proofOpen, ontoggle },
        el("div", { class: "callout" }, proofText(proof, "Between the rows marked ◆")),
      ),
  ];
}
