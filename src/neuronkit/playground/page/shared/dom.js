// Describing elements for Preact, which changes only what differs, so focus and typing survive.
// A string always becomes a text node, so no name or value can become markup.

import { Component, h } from "../vendor/preact.js";

/** An HTML or SVG element. `class` may be a list, in which false entries are left out. */
export function el(tag, attributes, ...children) {
  const classes = [attributes.class].flat(Infinity).filter(Boolean).join(" ");
  return h(tag, { ...attributes, class: classes || null }, ...children);
}

/** `draw(width)` runs at the element's own width, so that text keeps its size. */
export const fitted = (look, draw) => h(Fitted, { look, draw });

class Fitted extends Component {
  observer = new ResizeObserver(([{ target }]) =>
    requestAnimationFrame(() => this.setState({ width: target.clientWidth })),
  );

  watch = (host) => {
    if (!host) return this.observer.disconnect();
    this.observer.observe(host);
    return this.setState({ width: host.clientWidth });
  };

  render({ look, draw }, { width }) {
    return el("div", { class: look, ref: this.watch }, width > 0 && draw(width));
  }
}

/** The class of whatever shows an answer of `store.ask`: dimmed unless the answer is current. */
export const resultOf = (answer) => ["result", answer.current === undefined && "stale"];

export const panel = (title, ...children) =>
  el("div", { class: "panel" }, title && el("h2", {}, title), children);

export const row = (...children) => el("div", { class: "row" }, children);
export const hint = (...children) => el("p", { class: "hint" }, children);

export const paragraphs = (lines) => lines.map((line) => el("p", {}, line));

export const heading = (title, lede) =>
  el("div", { class: "heading" }, el("h1", {}, title), el("p", {}, lede));

export const disclosure = (summary, attributes, ...children) =>
  el("details", attributes, el("summary", {}, summary), children);
