// Why one neuron is not enough, in words and arithmetic.

import { el } from "./dom.js";
import { key } from "./plane.js";
import { side, signed } from "./words.js";

export function proofText({ averages }, where) {
  const reason =
    "A neuron that fires on some points fires between them too, and the same goes for staying quiet.";
  return [
    el("p", {}, `${reason} ${where} it would have to do both:`),
    el(
      "div",
      { class: "averages" },
      [1, 0].map((fires) => key(side(fires), signed(averages[fires]))),
    ),
  ];
}
