// Building elements. A string always becomes a text node, so no name or value can become markup.

export const html = (tag, attributes, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.setAttribute(name, present([value]).join(" "));
    else if (name.startsWith("aria-") || isPresent(value)) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const isPresent = (value) => value !== false && value !== null && value !== undefined;
const present = (values) => values.flat(Infinity).filter(isPresent);

/** Replace the children. The keyboard stays on whichever has the same `data-key` as before. */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...present(children));
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Returns `show(data)`. It draws at the host's own width, so that text keeps its size. */
export function fitted(host, draw) {
  let shown;
  let width = 0;
  const show = (data) => {
    shown = data;
    width = host.clientWidth;
    if (width && data) fill(host, draw(data, width));
  };
  const redraw = () => host.clientWidth !== width && show(shown);
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(host);
  return show;
}

export const panel = (title, ...children) =>
  html("div", { class: "panel" }, title && html("h2", {}, title), children);

export const row = (...children) => html("div", { class: "row" }, children);
export const stack = (...children) => html("div", { class: "stack" }, children);
export const hint = (...children) => html("p", { class: "hint" }, children);

export const paragraphs = (lines) => lines.map((line) => html("p", {}, line));

export const heading = (title, lede) =>
  html("div", { class: "heading" }, html("h1", {}, title), html("p", {}, lede));

export const disclosure = (summary, ...children) =>
  html("details", {}, html("summary", {}, summary), children);
