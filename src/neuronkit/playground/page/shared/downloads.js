// The menu that takes the present view's model out.

import { button } from "./controls.js";
import { fill, hint, html } from "./dom.js";
import { ask } from "./requests.js";

const TITLES = {
  sql: "SQL query",
  xlsx: "Excel workbook",
  python: "Python",
  c: "C",
  onnx: "ONNX",
  verilog: "Verilog",
  dot: "Graphviz diagram",
};

function save(content, name) {
  const href = URL.createObjectURL(new Blob([content]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function offerDownloads(menu, exports, currentView) {
  async function download(format) {
    const view = currentView();
    try {
      const model = await view.model();
      if (!model) throw new Error("There is no model to download yet.");
      const file = format && (await ask("export", { model, to: format }));
      const bytes = file ? Uint8Array.from(atob(file.content), (one) => one.charCodeAt(0)) : model;
      save(bytes, view.fileName() + (file?.suffix ?? ".json"));
      view.notices.idle(menu);
    } catch (error) {
      view.notices.report(error.message, menu);
    }
  }

  const item = (title, onclick) => button(title, onclick, { popovertarget: menu.id });
  menu.addEventListener("beforetoggle", ({ newState }) => {
    if (newState !== "open") return;
    const view = currentView();
    const report = view.report?.();
    const formats = Object.keys(exports).filter((name) => view.suits?.(name) ?? true);
    fill(
      menu,
      item("Model file", () => download()),
      report && item("Report", () => save(report, `${view.fileName()}.html`)),
      hint("Export to"),
      formats.map((format) => item(TITLES[format] ?? format, () => download(format))),
    );
  });
}
