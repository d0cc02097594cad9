// Small pieces of typography.

// A number of up to FULL_DIGITS is shown whole, and a longer one is rounded to ROUNDED_DIGITS.
const [FULL_DIGITS, ROUNDED_DIGITS] = [7, 5];

/** Proper minus signs, for numbers and for arithmetic that holds no user's text. */
export const signed = (value) => String(value).replace(/-(?=\d)/g, "−");

export const equation = (text) => text.replaceAll(" >= ", " ≥ ").replaceAll(" - ", " − ");

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Long names cut short, except where two would then look alike. */
export function clipped(names, most) {
  const cut = names.map((name) => (name.length > most ? `${name.slice(0, most - 1)}…` : name));
  return cut.map((text, at) => (cut.indexOf(text) === cut.lastIndexOf(text) ? text : names[at]));
}

export const side = (fires) => (fires ? "firing" : "quiet");

// Digits past the thirteenth are the noise of binary fractions, as in 0.1 + 0.2.
const isShort = (value) => +value.toPrecision(FULL_DIGITS) === +value.toPrecision(13);

export const number = (value) =>
  signed(+value.toPrecision(isShort(value) ? FULL_DIGITS : ROUNDED_DIGITS));

/** As `number`, bracketed if negative, to stand in a product. */
export const factor = (value) => (value < 0 ? `(${number(value)})` : number(value));

/** The sign for an equation of these numbers: ≈ if `number` rounds any of them. */
export const equals = (...values) => (values.flat().every(isShort) ? "=" : "≈");
