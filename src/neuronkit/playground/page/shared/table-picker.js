// Choosing a file, and the ways to read it that the reader's messages can ask for.
//
// A new file is only an `offer` until it has been read and found fit, so a bad one changes nothing.

import { button, entry, field } from "./controls.js";
import { disclosure, el } from "./dom.js";

/** What the picker keeps in a view's state. `reading` belongs to the file called `fileName`. */
export const NO_FILE = { file: null, fileName: null, reading: {}, offer: null };

/** A file as Python takes it. */
export const tableFile = ({ name, content }, reading) => ({ name, content, reading });

export const list = (text) =>
  text
    .split(";")
    .map((item) => item.trim())
    .filter(Boolean);

function rowNumber(text) {
  if (!/^\d{1,9}$/.test(text.trim())) throw new Error(`"${text}" is not a row number.`);
  return Number(text);
}

const READING = [
  ["sheet", "Sheet", String],
  ["header_row", "Header row", rowNumber],
  ["delimiter", "Delimiter", String],
  ["decimal", "Decimal mark", String],
  ["encoding", "Encoding", String],
  ["missing", "Missing values", list, "e.g. 999; -1"],
  ["skip_rows", "Skip rows", (text) => list(text).map(rowNumber), "e.g. 2; 15"],
];

const asBase64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

/**
 * `objection(name, outline)` says why the view cannot use a readable table, if it cannot.
 * `changes(outline)` gives the view's other settings for a table that it takes.
 */
export function tablePicker(store, label, { objection, changes }) {
  const { offer } = store.state;
  const outline = store.ask("table", offer && tableFile(offer, offer.reading), {
    slot: "offer",
    inline: true,
  });
  const problem = outline.refused
    ? outline.failure
    : outline.current && objection(offer.name, outline.current);
  if (outline.current && !problem) {
    const { name, content, reading } = offer;
    const file = { name, content };
    store.edit({ file, fileName: name, reading, offer: null, ...changes(outline.current) });
  }

  async function take(file) {
    const { FILE_MEGABYTES, MEGABYTE } = store.catalogue.limits;
    try {
      if (file.size > FILE_MEGABYTES * MEGABYTE) {
        throw new Error(`the playground's limit is ${FILE_MEGABYTES} MB. Use \`neuronkit fit\`.`);
      }
      const content = await asBase64(file);
      // One file's spelling of a blank could be another's real value.
      const reading = file.name === store.state.fileName ? store.state.reading : {};
      store.edit({ offer: { name: file.name, content, reading } });
    } catch (error) {
      store.report(`${file.name} cannot be opened: ${error.message}`);
    }
  }

  function onchange({ target }) {
    take(target.files[0]);
    target.value = "";
  }

  const input = el("input", { type: "file", class: "unseen", onchange });
  return {
    take,
    button: el("label", { class: "file button" }, input, label),
    // It stays while other reading options are tried, so that their fields keep the focus.
    refusal: (problem || outline.failure || offer?.retried) && refusal(store, offer, problem),
  };
}

function refusal(store, offer, problem) {
  const onChange = (reading) => store.set({ offer: { ...offer, reading, retried: true } });
  return el(
    "div",
    { class: "callout refusal" },
    el(
      "div",
      { class: "row spread" },
      el("h2", {}, `${offer.name} was not opened`),
      button("Leave it", () => store.set({ offer: null })),
    ),
    el("p", { class: "problem", role: "alert" }, problem),
    readingFields(offer, onChange),
  );
}

/** They start open if any is set, so that none applies unseen. */
export function readingFields({ name: fileName, reading }, onChange) {
  function control([name, title, read, placeholder = "automatic"]) {
    function change(value) {
      const entries = Object.entries({ ...reading, [name]: value });
      onChange(Object.fromEntries(entries.filter(([, own]) => own !== null)));
    }
    const options = {
      parse: (text) => (text ? read(text) : null),
      format: (value) => [value ?? []].flat().join("; "),
      lazy: true,
      attributes: { placeholder },
    };
    return field(title, entry(title, reading[name], change, options));
  }
  const ref = (details) => {
    if (details && Object.keys(reading).length && details.shownFor !== reading) {
      Object.assign(details, { open: true, shownFor: reading });
    }
  };
  const fields = el("div", { class: "fields" }, READING.map(control));
  return disclosure(`How to read ${fileName}`, { key: fileName, ref }, fields);
}
