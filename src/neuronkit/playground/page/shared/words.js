// Small pieces of typography.

/** Proper minus signs, for numbers and for arithmetic that holds no user's text. */
export const signed = (value) => String(value).replace(/-(?=\d)/g, "−");

export const equation = (text) => text.replaceAll(" >= ", " ≥ ").replaceAll(" - ", " − ");

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export const side = (fires) => (fires ? "firing" : "quiet");
