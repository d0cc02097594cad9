// The menu that takes the present view's model out. It gives the model of the settings on show,
// waiting for it if need be, and never an earlier one.

import { button } from "./controls.js";
import { el, hint } from "./dom.js";
import { ask } from "./requests.js";

const TITLES = {
  sql: "SQL query",
  xlsx: "Excel workbook",
  python: "Python",
  c: "C",
  onnx: "ONNX",
  verilog: "Verilog",
  blif: "BLIF",
  dot: "Graphviz diagram",
};

/** A view's `suits(format)` picks its exports. Only a truth table's network has a BLIF form. */
export function downloadMenu(store) {
  const { suits = (format) => format !== "blif", hasReport } = store.drawn;
  const formats = Object.keys(store.catalogue.exports).filter(suits);
  function item(title, format) {
    function onclick() {
      store.wanted = format;
      store.edit(store.state.playing ? { playing: false } : {});
    }
    return button(title, onclick, { popovertarget: "downloads" });
  }
  return [
    button("Download", null, { popovertarget: "downloads" }),
    el(
      "div",
      { id: "downloads", popover: "auto" },
      item("Model file", "model"),
      hasReport && item("Report", "report"),
      hint("Export to"),
      formats.map((format) => item(TITLES[format] ?? format, format)),
    ),
  ];
}

/** Call it after each drawing. It saves the download that is wanted, once no reply is awaited. */
export async function deliver(store) {
  const format = store.wanted;
  if (!format || store.pending) return;
  store.wanted = null;
  const { model, report, fileName, rows } = store.drawn;
  const unusable = document.querySelector(".unusable:not(.refusal *)");
  try {
    if (unusable) throw new Error(`“${unusable.ariaLabel}” needs correcting first.`);
    if (!model) throw new Error("The settings on show have no model.");
    if (format === "model") return save(model, `${fileName}.json`);
    if (format === "report") return save(report, `${fileName}.html`);
    const { content, suffix } = await ask("export", {
      model,
      to: format,
      rows: format === "verilog" ? rows : null,
    });
    const bytes = Uint8Array.from(atob(content), (one) => one.charCodeAt(0));
    save(bytes, fileName + suffix);
  } catch (error) {
    store.report(`Nothing was downloaded. ${error.message}`);
  }
}

function save(content, download) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
