// Labelled controls. Those with a `set` method can show a value that came from elsewhere.

import { fill, html } from "./dom.js";

export const button = (text, onclick, attributes = {}) =>
  html("button", { onclick, ...attributes }, text);

export const field = (label, control) =>
  html("label", { class: "field" }, html("span", {}, label), control);

/** A half-typed or unusable number is passed over, and the browser says why once typing ends. */
function numberInput(value, onInput, attributes) {
  const range = { min: -1_000_000, max: 1_000_000, step: "any", required: true };
  return html("input", {
    type: "number",
    value,
    ...range,
    ...attributes,
    oninput: ({ target }) => target.validity.valid && onInput(target.valueAsNumber),
    onchange: ({ target }) => target.reportValidity(),
  });
}

export const numberField = (label, value, onInput, attributes) =>
  field(label, numberInput(value, onInput, attributes));

/** Slide, or type an exact number beside it. */
export function slider(label, value, { min, max, step }, onInput) {
  const range = html("input", { type: "range", min, max, step, value, "aria-label": label });
  const typed = (number) => onInput((range.value = number));
  const exact = numberInput(value, typed, { "aria-label": `${label}, exactly` });
  range.addEventListener("input", () => onInput((exact.value = range.valueAsNumber)));
  const element = html("div", { class: "slider" }, html("span", {}, label), range, exact);
  return Object.assign(element, { set: (number) => (range.value = exact.value = number) });
}

/** `options` are [value, text] pairs. */
export function select(label, options, value, onChange) {
  const items = options.map(([own, text]) => html("option", { selected: own === value }, text));
  const onchange = ({ target }) => onChange(options[target.selectedIndex][0]);
  return field(label, html("select", { onchange, "aria-label": label, "data-key": label }, items));
}

export const asOptions = (names) => names.map((name) => [name, name]);

export function checkbox(label, checked, onChange) {
  const onchange = ({ target }) => onChange(target.checked);
  return html(
    "label",
    { class: "check" },
    html("input", { type: "checkbox", checked, onchange }),
    label,
  );
}

/** Buttons of which at most one is pressed. `look` is "chips" or "segments". */
export function choices(label, options, value, onChange, look = "chips") {
  const element = html("div", { class: look, role: "group", "aria-label": label });
  function choose(own) {
    element.set(own);
    onChange(own);
  }
  element.set = (chosen) => {
    const buttons = options.map(([own, text]) =>
      button(text, () => choose(own), { "aria-pressed": own === chosen, "data-key": own }),
    );
    fill(element, buttons);
  };
  element.set(value);
  return element;
}

/** A whole number between − and + buttons. */
export function stepper(label, value, { min, max }, onChange) {
  const change = (by, sign, word, last) =>
    button(sign, () => value !== last && onChange(value + by), {
      "aria-label": `${word} ${label}`,
      "aria-disabled": value === last,
      "data-key": `${word} ${label}`,
    });
  const parts = [change(-1, "−", "Fewer", min), html("b", {}, value), change(1, "+", "More", max)];
  return html("div", { class: "stepper", role: "group", "aria-label": label }, parts);
}
