// Choosing a file, and the ways to read it that the reader's messages can ask for.

import { field } from "./controls.js";
import { disclosure, fill, html } from "./dom.js";

const list = (text) =>
  text
    .split(";")
    .map((item) => item.trim())
    .filter(Boolean);
const READING = [
  ["sheet", "Sheet", String],
  ["header_row", "Header row", Number, "automatic", "[0-9]+"],
  ["delimiter", "Delimiter", String],
  ["decimal", "Decimal mark", String],
  ["encoding", "Encoding", String],
  ["missing", "Missing values", list, "e.g. 999; -1"],
  ["skip_rows", "Skip rows", (text) => list(text).map(Number), "e.g. 2; 15", "[0-9; ]+"],
];

const asBase64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

/** `onTable(file, outline)` hears only of files that could be read. */
export function createTablePicker({ catalogue, channel, notices }, label, reading, onTable) {
  const send = channel();
  const fields = html("div", { class: "fields" });
  const options = disclosure("", fields);
  const input = html("input", { type: "file", class: "unseen" });
  let offered;
  options.hidden = true;

  async function read() {
    const file = { ...offered, reading: { ...reading } };
    const outline = await send("table", file);
    if (outline) onTable(file, outline);
    else options.open = true;
  }

  function offer(name, content) {
    // One file's spelling of a blank could be another's real value.
    if (offered && offered.name !== name) reading = {};
    offered = { name, content };
    options.hidden = options.open = false;
    fill(options.firstChild, `How to read ${name}`);
    fill(fields, READING.map(readingField));
    return read();
  }

  function readingField([name, title, parse, placeholder = "automatic", pattern]) {
    function onchange({ target }) {
      if (!target.reportValidity()) return;
      reading[name] = target.value ? parse(target.value) : undefined;
      read();
    }
    const value = [reading[name] ?? []].flat().join("; ");
    return field(title, html("input", { type: "text", value, placeholder, pattern, onchange }));
  }

  async function take(file) {
    const { FILE_MEGABYTES, MEGABYTE } = catalogue.limits;
    try {
      if (file.size > FILE_MEGABYTES * MEGABYTE) {
        throw new Error(`the playground's limit is ${FILE_MEGABYTES} MB. Use \`neuronkit fit\`.`);
      }
      offer(file.name, await asBase64(file));
    } catch (error) {
      notices.report(`${file.name} cannot be opened: ${error.message}`, send);
    }
  }

  input.addEventListener("change", () => {
    take(input.files[0]);
    input.value = "";
  });
  return { button: html("label", { class: "file button" }, input, label), options, take, offer };
}
