// The one place where a view's state lives.
//
// A view is `{ defaults, passing, unlinked, draw }`. `draw(store, catalogue)` runs after every
// change and is a function of `store.state` alone. It keeps no results: it calls `store.ask` with
// the request that its settings imply, and gets the answer to that very request or none. So a
// slow, failed or overtaken reply cannot pass for the result of other settings.
//
// `passing` names the keys that Undo and Cancel leave alone, such as the step on show.
// `unlinked` names those that a link must not hold, such as a file's rows.

import { ask, Refusal } from "./requests.js";

// Enough that Undo, Cancel and a step back seldom wait. Each one may hold on to a file.
const ANSWERS_KEPT = 6;
const UNDO_STEPS = 100;

/** Deep equality of plain data. */
export function same(one, other) {
  if (one === other) return true;
  if (!one || !other || typeof one !== "object" || typeof other !== "object") return false;
  const keys = Object.keys(one);
  return (
    keys.length === Object.keys(other).length && keys.every((key) => same(one[key], other[key]))
  );
}

export class Store {
  /** What `draw` last returned: `{ parts, model, fileName, report, rows, suits, take }`. */
  drawn;
  /** A passing remark, until it is dismissed or a setting changes. */
  message = null;
  /** A download that waits for the model of the present settings. */
  wanted = null;

  #undos = [];
  #redos = [];
  #gesture;
  #finished; // The last settings whose results were all on show.
  #slots = new Map();
  #asked = new Set();
  #changed = false;
  #drawing = false;

  constructor(view, saved, catalogue, onChange) {
    Object.assign(this, { view, catalogue, onChange });
    this.state = { ...view.defaults(catalogue), ...saved };
  }

  /** Change settings as one step that can be undone. Edits in a row with one `gesture` are one step. */
  edit(changes, gesture) {
    if (this.#differsFrom({ ...this.state, ...changes })) {
      if (!gesture || gesture !== this.#gesture) this.#remember();
      this.#gesture = gesture;
    }
    this.message = null;
    this.set(changes);
  }

  /** Change state without a step for Undo. */
  set(changes) {
    this.state = { ...this.state, ...changes };
    this.#notify();
  }

  report(message) {
    this.message = message;
    this.#notify();
  }

  get canUndo() {
    return this.#undos.some((state) => this.#differsFrom(state));
  }

  get canRedo() {
    return this.#redos.some((state) => this.#differsFrom(state));
  }

  get canGoBack() {
    return Boolean(this.#finished) && this.#differsFrom(this.#finished);
  }

  undo() {
    if (this.canUndo) this.#travel(this.#undos, this.#redos);
  }

  redo() {
    if (this.canRedo) this.#travel(this.#redos, this.#undos);
  }

  /** Return to the last settings that had a result. Undo brings the abandoned ones back. */
  goBack() {
    this.#remember();
    this.#restore(this.#finished);
  }

  cancel() {
    this.wanted = null;
    for (const slot of this.#slots.values()) slot.cancel();
    if (this.canGoBack) this.goBack();
    else this.#notify();
  }

  retry() {
    for (const slot of this.#slots.values()) slot.forgetFailure();
    this.#notify();
  }

  /**
   * The answer to `question` for `body`, which is sent if need be. A false `body` asks nothing.
   *
   * - `current` is the result for exactly this body, or undefined.
   * - `last` is that or else the latest earlier result, to show dimmed. `asked` is its body.
   * - `failure` is why there is no result, and `refused` tells that Python gave the reason.
   *
   * A new body ends the request before it, unless they may `overlap`, as quick ones do while
   * dragging. With `inline`, the view shows a refusal itself. `slot` tells apart two uses of one
   * question.
   */
  ask(question, body, { slot: name = question, ...options } = {}) {
    if (!this.#slots.has(name)) this.#slots.set(name, new Slot(question, () => this.#notify()));
    const slot = this.#slots.get(name);
    const known = [...this.#slots.values()].filter((other) => other.question === question);
    this.#asked.add(slot);
    return slot.want(
      body || null,
      known.flatMap((other) => other.answers),
      options,
    );
  }

  get pending() {
    return [...this.#slots.values()].some((slot) => slot.pending);
  }

  get progress() {
    return [...this.#slots.values()].find((slot) => slot.pending && slot.progress)?.progress;
  }

  /** The error that keeps these settings from having a result, unless the view shows it. */
  get failure() {
    const shown = ({ error, inline }) => error && !(inline && error instanceof Refusal);
    return [...this.#slots.values()].find(shown)?.error;
  }

  /** The settings that a link may hold. */
  get linked() {
    const entries = Object.entries(this.state);
    return Object.fromEntries(entries.filter(([key]) => !this.view.unlinked?.includes(key)));
  }

  /** Run the view, and again if it changed the state, so that `drawn` is of the present state. */
  draw() {
    this.#drawing = true;
    try {
      do {
        this.#changed = false;
        this.#asked.clear();
        this.drawn = this.view.draw(this, this.catalogue);
      } while (this.#changed);
    } finally {
      this.#drawing = false;
    }
    const slots = [...this.#slots.values()];
    for (const slot of slots) if (!this.#asked.has(slot)) slot.want(null, [], {});
    const unfinished = slots.some((slot) => slot.pending || slot.error);
    if (this.drawn.model || !unfinished) this.#finished = this.state;
  }

  #notify() {
    this.#changed = true;
    if (!this.#drawing) this.onChange(this);
  }

  #differsFrom(state) {
    const settings = Object.keys(state).filter((key) => !this.view.passing?.includes(key));
    return settings.some((key) => !same(state[key], this.state[key]));
  }

  #remember() {
    this.#undos = [...this.#undos.slice(1 - UNDO_STEPS), this.state];
    this.#redos = [];
  }

  #travel(from, to) {
    let state = from.pop();
    while (!this.#differsFrom(state)) state = from.pop();
    to.push(this.state);
    this.#restore(state);
  }

  #restore(state) {
    const kept = (this.view.passing ?? []).map((key) => [key, this.state[key]]);
    this.#gesture = this.message = null;
    this.set({ ...state, ...Object.fromEntries(kept) });
  }
}

/** One question of one view: what is being asked now, and the latest answers. */
class Slot {
  /** Each is `{ body, result }`, with the newest first. */
  answers = [];
  pending = false;
  progress = null;
  error = null;

  #body = null;
  #controller;
  #turn = 0; // Counts the bodies wanted, so that a late reply can tell that it is late.
  #turnShown = 0;

  constructor(question, notify) {
    Object.assign(this, { question, notify });
  }

  want(body, known, { overlap = false, inline = false }) {
    this.inline = inline;
    if (!same(body, this.#body)) {
      if (!overlap) this.#controller?.abort();
      this.#body = body;
      this.#turn += 1;
      this.pending = false;
      this.progress = this.error = null;
    }
    const found = body && known.find((answer) => same(answer.body, body));
    if (found) this.#keep(found, this.#turn);
    else if (body && !this.pending && !this.error) this.#send(body, this.#turn);
    const [last] = this.answers;
    return {
      current: found?.result,
      last: last?.result,
      asked: last?.body,
      failure: this.error?.message,
      refused: this.error instanceof Refusal,
    };
  }

  cancel() {
    if (!this.pending) return;
    this.#controller.abort();
    this.pending = false;
    this.error = new Error("Cancelled.");
  }

  forgetFailure() {
    this.error = null;
  }

  #keep(answer, turn) {
    this.#turnShown = turn;
    const others = this.answers.filter((other) => other !== answer);
    this.answers = [answer, ...others.slice(0, ANSWERS_KEPT - 1)];
    if (turn !== this.#turn) return;
    this.pending = false;
    this.error = null;
  }

  async #send(body, turn) {
    this.#controller = new AbortController();
    this.pending = true;
    this.progress = null;
    const { signal } = this.#controller;
    const onProgress = (progress) => {
      if (turn !== this.#turn) return;
      this.progress = progress;
      this.notify();
    };
    const [reply] = await Promise.allSettled([ask(this.question, body, { signal, onProgress })]);
    if (signal.aborted || turn <= this.#turnShown) return;
    if (reply.status === "fulfilled") {
      this.#keep({ body, result: reply.value }, turn);
    } else if (turn === this.#turn) {
      this.pending = false;
      this.error = reply.reason;
    }
    this.notify();
  }
}
