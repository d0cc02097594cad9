const form = document.getElementById("calculator");
const fields = [...form.querySelectorAll("input, select")];
// A comma is a decimal mark unless three digits follow it: 1,250 could be read in two ways.
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+|\d+,(\d{1,2}|\d{4,}))(e[-+]?\d+)?$/;
const GROUPED_BY_POINTS = /^[-+]?([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?$/;

// Each reading gives the card's lines that the answer meets, or none if it cannot be read.
function readChoice(column, field) {
  const unseen = field.selectedIndex === column.choices.length - 1;
  return {
    lines: column.choices[field.selectedIndex],
    blank: field.selectedIndex === 0,
    doubt: unseen ? "Training had no such answer." : "",
  };
}

// As the training table wrote its numbers.
function valueOf(column, text) {
  const digits = column.largestFraction ? text.replace(/ ?%$/, "") : text;
  const grouped = column.decimal === "," && GROUPED_BY_POINTS.test(digits);
  if (!grouped && !NUMBER.test(digits)) return NaN;
  const plain = (grouped ? digits.replaceAll(".", "") : digits).replace(",", ".");
  return Number(digits === text ? plain : `${plain}e-2`);
}

function readNumber(column, field) {
  const typed = field.value.trim().toLowerCase().replace("−", "-");
  const [, limit, text] = typed.match(/^([<>]?) ?(.*)$/);
  const value = valueOf(column, Object.hasOwn(column.words, text) ? column.words[text] : text);
  if (column.blankWords.includes(typed) || (!limit && column.blankNumbers.includes(value))) {
    return { lines: column.blank, blank: true, doubt: typed && "This counts as blank." };
  }
  if (!Number.isFinite(value)) {
    const wanted = column.words.yes ? "yes or no" : `a plain number, such as 1250${column.decimal}5`;
    return { doubt: `Type ${wanted}.` };
  }
  const isCode = column.special.includes(value);
  if (!text.endsWith("%") && !isCode && Math.abs(value) > (column.largestFraction ?? Infinity)) {
    return { doubt: `Type it as ${text}%, or as a fraction.` };
  }
  if (limit) return readLimit(column, limit, value);
  const passed = column.cuts.filter(([cut, sign]) => (sign === "<" ? value >= cut : value > cut));
  const [low, high] = column.plausible ?? [-Infinity, Infinity];
  return {
    lines: column.stretches[passed.length],
    doubt: !isCode && (value < low || value > high) ? "Far outside the training range." : "",
  };
}

// A limit of detection, such as <0.27, must lie wholly in an end band.
function readLimit(column, limit, value) {
  const isPast = ([cut]) => (limit === "<" ? cut < value : cut > value);
  if (column.cuts.some((cut) => isPast(cut) && !column.special.includes(cut[0]))) {
    return { doubt: "This could be on either side of a cut." };
  }
  return { lines: column.stretches.at(limit === "<" ? 0 : -1), doubt: "" };
}

function pointsOf(lines) {
  return Number(lines.reduce((sum, line) => sum + card.points[line], 0).toFixed(9));
}

function tooBlank(answers) {
  return !card.answersBlankRows && answers.every((answer) => answer.blank);
}

function reasonFor(answers) {
  const blanks = answers.filter((answer) => answer.blank).length;
  if (answers.some((answer) => !answer.lines)) return "No prediction: a number cannot be read.";
  if (tooBlank(answers)) return "No prediction: every column is blank.";
  if (blanks === 0) return "";
  return `${blanks} of ${answers.length} columns scored as blank.`;
}

function update() {
  const answers = card.columns.map((column, at) =>
    (column.choices ? readChoice : readNumber)(column, fields[at]),
  );
  const answered = answers.every((answer) => answer.lines) && !tooBlank(answers);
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
