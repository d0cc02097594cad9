const form = document.getElementById("calculator");
const fields = [...form.querySelectorAll("input, select")];
// A comma is a decimal mark unless three digits follow it: 1,250 could be read in two ways.
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+|\d+,(\d{1,2}|\d{4,}))(e[-+]?\d+)?$/;

// Each reading gives the card's lines that the answer meets, or none if it cannot be read.
function readChoice(column, field) {
  const unseen = field.selectedIndex === column.choices.length - 1;
  return {
    lines: column.choices[field.selectedIndex],
    blank: field.selectedIndex === 0,
    doubt: unseen ? "Training had no such answer." : "",
  };
}

function readNumber(column, field) {
  const text = field.value.trim().toLowerCase().replace("−", "-");
  const value = NUMBER.test(text) ? Number(text.replace(",", ".")) : NaN;
  if (column.blankWords.includes(text) || column.blankNumbers.includes(value)) {
    return { lines: column.blank, blank: true, doubt: text && "This counts as blank." };
  }
  if (!Number.isFinite(value)) {
    return { doubt: "Type a plain number, such as 1250.5." };
  }
  const passed = column.cuts.filter(([cut, sign]) => (sign === "<" ? value >= cut : value > cut));
  const [low, high] = column.plausible ?? [-Infinity, Infinity];
  return {
    lines: column.stretches[passed.length],
    doubt: value < low || value > high ? "Far outside the training range." : "",
  };
}

function pointsOf(lines) {
  return Number(lines.reduce((sum, line) => sum + card.points[line], 0).toFixed(9));
}

function reasonFor(answers) {
  const blanks = answers.filter((answer) => answer.blank).length;
  if (answers.some((answer) => !answer.lines)) return "No prediction: a number cannot be read.";
  if (blanks === answers.length) return "No prediction: every column is blank.";
  if (blanks === 0) return "";
  return `${blanks} of ${answers.length} columns scored as blank.`;
}

function update() {
  const answers = card.columns.map((column, at) =>
    (column.choices ? readChoice : readNumber)(column, fields[at]),
  );
  const answered = answers.every((answer) => answer.lines) && !answers.every((answer) => answer.blank);
  const met = answered ? answers.flatMap((answer) => answer.lines) : [];
  const total = answered ? pointsOf(met) : null;
  const rung = card.thresholds.filter((threshold) => total >= threshold).length;
  const [label, fires] = card.labels[rung] ?? [];
  const boxes = form.querySelectorAll(".nk-score span");
  answers.forEach((answer, at) => {
    fields[at].classList.toggle("nk-blank", Boolean(answer.blank));
    fields[at].setAttribute("aria-invalid", !answer.lines);
    document.getElementById(`doubt-${at}`).textContent = answer.doubt;
    boxes[at].textContent = answered ? pointsOf(answer.lines) : "";
  });
  for (const cell of form.querySelectorAll("[data-input]")) {
    cell.classList.toggle("nk-met", met.includes(Number(cell.dataset.input)));
  }
  for (const cell of document.querySelectorAll(".nk-model [data-total]")) {
    cell.classList.toggle("nk-met", Number(cell.dataset.total) === total);
  }
  const shown = { total, prediction: answered ? label : "", reason: reasonFor(answers) };
  form.querySelectorAll("[data-output]").forEach((cell, at) => {
    cell.textContent = card.outputs[at].texts[card.totals.indexOf(total)] ?? "";
  });
  for (const [id, text] of Object.entries(shown)) {
    document.getElementById(id).textContent = text ?? "";
  }
  const outcome = form.querySelector(".nk-outcome").dataset;
  if (answered && label) outcome.fires = fires;
  else delete outcome.fires;
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
// The fields are emptied only after the event.
form.addEventListener("reset", () => setTimeout(update));
update();
