// Labelled controls. Each shows the value that it is given, and tells of a new one.

import { Component, h } from "../vendor/preact.js";
import { el } from "./dom.js";
import { signed } from "./words.js";

/** One that is `off` can still hold the focus, which a disabled button would drop. */
export const button = (text, onclick, { off = false, ...attributes } = {}) =>
  el("button", { onclick: off ? null : onclick, "aria-disabled": off, ...attributes }, text);

export const field = (label, control) =>
  el("label", { class: "field" }, el("span", {}, label), control);

/**
 * A typed setting. `parse(text)` gives its value, or throws to say what is needed.
 *
 * Text that cannot be used stays in the field and is marked, which dims the view's results and
 * holds back Download until it is corrected, or dropped with Escape. With `lazy`, for a setting
 * that is costly to change, the value is taken only when typing ends.
 */
class Entry extends Component {
  take(text, final) {
    const { parse, format = String, onChange, lazy } = this.props;
    const draft = { text, over: this.props.text };
    if (lazy && !final) return this.show({ ...draft, problem: null });
    let value;
    try {
      value = parse(text);
    } catch (error) {
      return this.show({ ...draft, problem: error.message });
    }
    this.show({ text, over: format(value) });
    return onChange(value);
  }

  // A draft is typed `over` one value, and lapses when the setting changes by other means.
  show(draft) {
    this.draft = draft;
    this.forceUpdate();
  }

  render({ label, text, attributes }) {
    if (this.draft?.over !== text) this.draft = null;
    const problem = this.draft?.problem;
    return [
      el("input", {
        type: "text",
        ...attributes,
        class: [attributes?.class, problem && "unusable"],
        value: this.draft?.text ?? text,
        "aria-label": label,
        "aria-invalid": Boolean(problem),
        oninput: ({ target }) => this.take(target.value, false),
        onchange: ({ target }) => this.props.lazy && this.take(target.value, true),
        onkeydown: ({ key }) => key === "Escape" && this.show(null),
      }),
      problem && el("small", { class: "problem", role: "alert" }, problem),
    ];
  }
}

export const entry = (label, value, onChange, { format = String, ...options }) =>
  h(Entry, { label, text: format(value), format, onChange, ...options });

export function numberEntry(label, value, onChange, { min = -1e6, max = 1e6, whole, lazy } = {}) {
  function parse(text) {
    const typed = text === "" ? NaN : Number(text);
    if (typed >= min && typed <= max && (!whole || Number.isInteger(typed))) return typed;
    const [low, high] = [min, max].map((end) =>
      end.toLocaleString("en", { maximumFractionDigits: 9 }),
    );
    throw new Error(signed(`Give a ${whole ? "whole " : ""}number from ${low} to ${high}.`));
  }
  const attributes = { type: "number", min, max, step: whole ? 1 : "any" };
  return entry(label, value, onChange, { parse, lazy, attributes });
}

export const numberField = (label, value, onChange, options) =>
  field(label, numberEntry(label, value, onChange, options));

/** Slide, or type an exact number beside it. */
export function slider(label, value, range, onChange) {
  const oninput = ({ target }) => onChange(target.valueAsNumber);
  return el(
    "div",
    { class: "slider" },
    el("span", {}, label),
    el("input", { type: "range", ...range, value, oninput, "aria-label": label }),
    numberEntry(`${label}, exactly`, value, onChange),
  );
}

/** `options` are [value, text] pairs. `name` tells apart menus that have one label. */
export function select(label, options, value, onChange, name = label) {
  const items = options.map(([own, text]) => el("option", { value: String(own) }, text));
  const onchange = ({ target }) => onChange(options[target.selectedIndex][0]);
  return field(label, el("select", { value: String(value), onchange, "aria-label": name }, items));
}

export const asOptions = (names) => names.map((name) => [name, name]);

export function checkbox(label, checked, onChange) {
  const onchange = ({ target }) => onChange(target.checked);
  const box = el("input", { type: "checkbox", checked, onchange });
  return el("label", { class: "check" }, box, label);
}

/** Buttons of which at most one is pressed. `look` is "chips" or "segments". */
export function choices(label, options, value, onChange, look = "chips") {
  const buttons = options.map(([own, text]) =>
    button(text, () => onChange(own), { "aria-pressed": own === value }),
  );
  return el("div", { class: look, role: "group", "aria-label": label }, buttons);
}

/** A whole number between − and + buttons. */
export function stepper(label, value, { min, max }, onChange) {
  const change = (by, sign, word, off) =>
    button(sign, () => onChange(value + by), { off, "aria-label": `${word} ${label}` });
  return el(
    "div",
    { class: "stepper", role: "group", "aria-label": label },
    change(-1, "−", "Fewer", value <= min),
    el("b", { "aria-live": "polite" }, value),
    change(1, "+", "More", value >= max),
  );
}
