// From an expression or a clicked truth table to the smallest neuron or network.

import { checkbox, choices, field, stepper } from "../shared/controls.js";
import { createDiagram } from "../shared/diagram.js";
import { disclosure, fill, hint, html, panel, paragraphs, stack } from "../shared/dom.js";
import { proofText } from "../shared/proof.js";
import { counted, equation } from "../shared/words.js";
import { truthTable, withCellChanged, withInputs } from "./truth-table.js";

const EXAMPLES = [
  ["a and b", "AND"],
  ["a xor b", "XOR"],
  ["a and (b or c)", "a and (b or c)"],
  ["a + b + c >= 2", "Majority"],
  ["sum = a xor b; carry = a and b", "Half adder"],
  ["(s and a) or (not s and b)", "Selector"],
  ["a xor b xor c xor d", "Parity"],
];

export function createTruth({ catalogue, channel, notices, remember }, settings) {
  const problem = html("p", { class: "problem", role: "status" });
  // A half-typed expression is no cause for alarm, so its message goes under the field.
  const send = channel({
    notices: { ...notices, report: (message) => (problem.textContent = message) },
  });
  const examples = choices("Examples", EXAMPLES, null, setSource);
  const expression = html("input", {
    type: "text",
    class: "expression",
    spellcheck: "false",
    autocapitalize: "off",
    placeholder: "a and not b",
  });
  const tableHost = html("div", { class: "scrolls truth" });
  const size = html("div", { class: "row" });
  const verdict = html("div", { role: "status" });
  const words = html("div", { class: "equations" });
  const proof = html("div", {});
  const diagram = createDiagram();
  let dontCares = false;
  let solved;
  let table;
  expression.addEventListener(
    "input",
    () => expression.value.trim() && setSource(expression.value),
  );

  async function setSource(source) {
    settings.source = source;
    examples.set(source);
    const typed = typeof source === "string";
    if (expression.value !== source) expression.value = typed ? source : "";
    if (!typed) table = source;
    const reply = await send("logic", { source });
    if (!reply) return;
    [solved, table] = [reply, reply.table];
    problem.textContent = "";
    const title =
      solved.neurons === 1 && !solved.proof
        ? "One neuron can do this"
        : `A network of ${counted(solved.neurons, "neuron")}`;
    fill(verdict, html("h2", {}, title), hint(solved.remark));
    fill(words, paragraphs(solved.words.map(equation)));
    fill(
      proof,
      solved.proof &&
        disclosure(
          `Why one neuron cannot compute ${solved.proof.target}`,
          html("div", { class: "callout" }, proofText(solved.proof, "Between the rows marked ◆")),
        ),
    );
    const counts = { min: 1, max: catalogue.limits.LOGIC_INPUTS };
    fill(
      size,
      "Inputs",
      stepper("inputs", table.inputs.length, counts, (count) =>
        setSource(withInputs(table, count)),
      ),
    );
    showRow(Math.min(settings.row, solved.rows.length - 1));
  }

  function showRow(row) {
    settings.row = row;
    const signals = solved.signals[row];
    const onCell = (output, at) => {
      settings.row = at;
      setSource(withCellChanged(table, output, at, dontCares));
    };
    fill(tableHost, truthTable(solved, row, { onRow: showRow, onCell }));
    diagram.show({
      diagram: solved.diagram,
      signals,
      arriving: (link) => signals[link.source] > 0,
    });
    remember();
  }

  setSource(settings.source);
  return {
    model: () => solved?.model,
    parts: [
      examples,
      html(
        "div",
        { class: "columns wide-right" },
        panel(
          null,
          html("div", {}, field("Type an expression", expression), problem),
          html("div", { class: "row spread" }, hint("Or click the outputs."), size),
          tableHost,
          checkbox("Allow “don’t care” (–)", false, (allowed) => (dontCares = allowed)),
        ),
        panel(
          null,
          verdict,
          diagram.element,
          hint("A neuron shows its threshold, and a wire its weight. Choose a row to see it run."),
          stack(words, proof),
        ),
      ),
    ],
  };
}
