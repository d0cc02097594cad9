// Play, pause, step and rewind, through positions from 0 to a last one.

import { fill, html, svg } from "./dom.js";

const ICONS = {
  Rewind: "M4 4h2v12H4zM16 4v12l-9-6z",
  Back: "M12.5 3.5 14 5l-5 5 5 5-1.5 1.5L6 10z",
  Play: "M6 3.5v13L17 10z",
  Pause: "M5 4h3.5v12H5zM11.5 4H15v12h-3.5z",
  Step: "M7.5 3.5 6 5l5 5-5 5 1.5 1.5L14 10z",
  Finish: "M14 4h2v12h-2zM4 4v12l9-6z",
};

const icon = (name) => svg("svg", { viewBox: "0 0 20 20" }, svg("path", { d: ICONS[name] }));

/** `show(position)` may be async. `pace(position)` gives the pause there, in ms, and the stride. */
export function createTransport({ label, show, pace }) {
  let position = 0;
  let last = 0;
  let playing = null;

  const control = (name, onclick) =>
    html("button", { onclick, title: name, "aria-label": name }, icon(name));
  const toggle = control("Play", () => (playing ? setPlaying(null) : play()));
  const scrubber = html("input", { type: "range", min: 0, max: 0, "aria-label": label });
  scrubber.addEventListener("input", () => jump(scrubber.valueAsNumber));
  toggle.classList.add("primary");

  function setPlaying(token) {
    playing = token;
    toggle.title = toggle.ariaLabel = token ? "Pause" : "Play";
    fill(toggle, icon(toggle.title));
  }

  function seek(to) {
    scrubber.value = position = Math.max(0, Math.min(to, last));
    return show(position);
  }

  function jump(to) {
    setPlaying(null);
    return seek(to);
  }

  async function play() {
    const token = Symbol();
    setPlaying(token);
    let next = position === last ? 0 : position + 1;
    while (playing === token) {
      const { pause, stride = 1 } = pace(next);
      const waiting = new Promise((resolve) => setTimeout(resolve, pause));
      await seek(next);
      if (playing === token && (position === last || !element.offsetParent)) setPlaying(null);
      await waiting;
      next = position + stride;
    }
  }

  const element = html(
    "div",
    { class: "transport" },
    control("Rewind", () => jump(0)),
    control("Back", () => jump(position - 1)),
    toggle,
    control("Step", () => jump(position + 1)),
    control("Finish", () => jump(last)),
    scrubber,
  );
  return {
    element,
    play,
    jump,
    atEnd: () => last > 0 && position === last,
    load(newLast, at) {
      scrubber.max = last = newLast;
      return jump(at);
    },
  };
}
