// The menu that takes the present view's model out.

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

/** `exports` tells, for each format, whether it can hold a net in time. */
export function offerDownloads(menu, exports, currentView) {
  async function download(format) {
    const view = currentView();
    menu.hidePopover();
    try {
      const model = await view.model();
      if (!model) throw new Error("There is no model to download yet.");
      const file = format && (await ask("export", { model, to: format }));
      const bytes = file ? Uint8Array.from(atob(file.content), (one) => one.charCodeAt(0)) : model;
      const href = URL.createObjectURL(new Blob([bytes]));
      html("a", { href, download: view.fileName() + (file?.suffix ?? ".json") }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      view.notices.idle(menu);
    } catch (error) {
      view.notices.report(error.message, menu);
    }
  }

  const item = (title, format) => html("button", { onclick: () => download(format) }, title);
  menu.addEventListener("beforetoggle", ({ newState }) => {
    if (newState !== "open") return;
    const formats = Object.keys(exports).filter((name) => exports[name] || !currentView().inTime?.());
    const items = formats.map((format) => item(TITLES[format] ?? format, format));
    fill(menu, item("Model file"), hint("Export to"), items);
  });
}
