// Play, pause, step and rewind, through positions from 0 to a last one.

import { Component, h } from "../vendor/preact.js";
import { button } from "./controls.js";
import { el } from "./dom.js";

/** A position that stays at the end, however long the next run is. */
export const END = 1e9;

const ICONS = {
  Rewind: "M4 4h2v12H4zM16 4v12l-9-6z",
  Back: "M12.5 3.5 14 5l-5 5 5 5-1.5 1.5L6 10z",
  Play: "M6 3.5v13L17 10z",
  Pause: "M5 4h3.5v12H5zM11.5 4H15v12h-3.5z",
  Step: "M7.5 3.5 6 5l5 5-5 5 1.5 1.5L14 10z",
  Finish: "M14 4h2v12h-2zM4 4v12l9-6z",
};

/**
 * It moves the state's position `name`, and sets its `playing`. `last` is undefined while there is no run.
 * Playing waits `pause` ms at each position, and until that position is `shown`.
 */
export const transport = (store, options) => h(Transport, { store, ...options });

class Transport extends Component {
  componentDidMount() {
    this.componentDidUpdate();
  }

  componentDidUpdate() {
    const { store, name, last, shown = true, pause, stride = 1 } = this.props;
    const position = store.state[name];
    if (!store.state.playing || last === undefined) return this.stopClock();
    if (position >= last) return store.set({ playing: false, [name]: END });
    if (this.clock?.position !== position) {
      this.stopClock();
      const ring = () => {
        this.clock.due = true;
        this.componentDidUpdate();
      };
      this.clock = { position, timer: setTimeout(ring, pause) };
    }
    return this.clock.due && shown && store.set({ [name]: position + stride });
  }

  componentWillUnmount() {
    this.stopClock();
  }

  stopClock() {
    clearTimeout(this.clock?.timer);
    this.clock = null;
  }

  render({ store, name, label, last }) {
    const position = Math.min(store.state[name], last ?? 0);
    const jump = (to) => store.set({ playing: false, [name]: to >= last ? END : Math.max(0, to) });
    const play = () => store.set({ playing: true, [name]: position === last ? 0 : position + 1 });
    const control = (title, onclick, look) =>
      button(el("svg", { viewBox: "0 0 20 20" }, el("path", { d: ICONS[title] })), onclick, {
        off: last === undefined && title !== "Pause",
        class: look,
        title,
        "aria-label": title,
      });
    return el(
      "div",
      { class: "transport" },
      control("Rewind", () => jump(0)),
      control("Back", () => jump(position - 1)),
      store.state.playing
        ? control("Pause", () => store.set({ playing: false }), "primary")
        : control("Play", play, "primary"),
      control("Step", () => jump(position + 1)),
      control("Finish", () => jump(END)),
      el("input", {
        type: "range",
        min: 0,
        max: last ?? 0,
        value: position,
        "aria-label": label,
        oninput: ({ target }) => jump(target.valueAsNumber),
      }),
    );
  }
}
