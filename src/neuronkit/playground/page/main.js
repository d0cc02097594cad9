// The frame around the views: the tabs, the address, Undo, Download and the notices.

import { cardView } from "./card/view.js";
import { learnView } from "./learn/view.js";
import { logicView } from "./logic/view.js";
import { neuronView } from "./neuron/view.js";
import { button } from "./shared/controls.js";
import { el } from "./shared/dom.js";
import { deliver, downloadMenu } from "./shared/downloads.js";
import { ask, Refusal } from "./shared/requests.js";
import { Store } from "./shared/store.js";
import { render } from "./vendor/preact.js";

const VIEWS = { neuron: neuronView, learn: learnView, logic: logicView, card: cardView };
const catalogue = await ask("catalogue", null);
const root = document.querySelector("#page");
// Each link that is opened gets a store of its own, and each entry of the browser's history names
// its store. So a link overwrites nothing, and Back finds the earlier work with its file.
const opened = new Map();
const onTab = new Map();
let current;
let knownHash;
let linkTimer;
let copied;
let painting = false;
let repaint = false;

// The address is #view/settings. What follows the # never leaves the browser.

const link = () => `#${current.name}/${encodeURIComponent(JSON.stringify(current.store.linked))}`;

function writeLink() {
  clearTimeout(linkTimer);
  if (location.hash !== knownHash) return; // The user has moved on, and the page has yet to hear.
  history.replaceState(current.id, "", link());
  knownHash = location.hash;
}

/** Whether a link's value has the form of the default that it replaces. */
function fits(value, usual) {
  if (usual === null || usual === undefined) return true;
  if (value === null) return typeof usual === "string";
  if (Array.isArray(usual))
    return Array.isArray(value) && value.every((one) => fits(one, usual[0]));
  if (typeof usual === "object")
    return Object.keys(usual).every((key) => fits(value[key], usual[key]));
  return typeof value === typeof usual || (typeof usual === "string" && typeof value === "object");
}

function open(name, text) {
  const view = VIEWS[name];
  const onChange = (store) => store === current?.store && paint();
  let store = new Store(view, {}, catalogue, onChange);
  try {
    const saved = JSON.parse(decodeURIComponent(text || "{}"));
    const keys = Object.keys(store.linked).filter((key) => key in saved);
    if (!keys.every((key) => fits(saved[key], store.state[key]))) throw new Error("Wrong form");
    const settings = Object.fromEntries(keys.map((key) => [key, saved[key]]));
    const linked = new Store(view, settings, catalogue, onChange);
    linked.draw();
    store = linked;
  } catch {
    store.report("This link is damaged, so its settings were left out.");
  }
  const id = crypto.randomUUID();
  opened.set(id, { id, name, store });
  return opened.get(id);
}

function follow() {
  knownHash = location.hash;
  const [named, ...rest] = knownHash.slice(1).split("/");
  const name = Object.hasOwn(VIEWS, named) ? named : "neuron";
  const text = name === named && rest.join("/");
  if (current) current.store.wanted = null;
  current = opened.get(history.state) || (!text && onTab.get(name)) || open(name, text);
  onTab.set(name, current);
  writeLink();
  paint();
}

async function copyLink() {
  writeLink();
  try {
    await navigator.clipboard.writeText(location.href);
    copied = location.hash;
    paint();
  } catch {
    current.store.report("The browser refused. Copy the link from the address bar.");
  }
}

function masthead({ name, store }) {
  const tab = (own) =>
    el(
      "a",
      { href: `#${own}`, "aria-current": own === name ? "page" : null },
      own[0].toUpperCase() + own.slice(1),
    );
  const arrow = (title, d, onclick, off) =>
    button(el("svg", { viewBox: "0 0 20 20" }, el("path", { d })), onclick, {
      off,
      class: "arrow",
      title,
      "aria-label": title,
    });
  const logo = el("img", { src: "icon.svg", alt: "", width: 26, height: 26 });
  return el(
    "header",
    { class: "masthead" },
    el("div", { class: "brand" }, logo, el("span", {}, "neuronkit")),
    el("nav", { "aria-label": "Views" }, Object.keys(VIEWS).map(tab)),
    el(
      "div",
      { class: "actions" },
      arrow("Undo", "M7 4 3 8l4 4M3 8h9a4 4 0 0 1 0 8H9", () => store.undo(), !store.canUndo),
      arrow("Redo", "m13 4 4 4-4 4M17 8H8a4 4 0 0 0 0 8h3", () => store.redo(), !store.canRedo),
      button(copied && copied === link() ? "Copied" : "Copy link", copyLink, {
        "aria-live": "polite",
      }),
      downloadMenu(store),
    ),
  );
}

/** They float, so that the work stays where it is. */
function notices(store) {
  const { message, failure, progress, wanted } = store;
  const notice = (look, ...parts) => el("div", { class: ["notice", look] }, ...parts);
  const alert = (text) => el("p", { role: "alert" }, text);
  return el(
    "div",
    { class: "notices" },
    message &&
      notice(
        "error",
        alert(message),
        button("Dismiss", () => store.report(null)),
      ),
    failure &&
      notice(
        "error",
        alert(failure.message),
        !(failure instanceof Refusal) && button("Try again", () => store.retry()),
        store.canGoBack && button("Go back", () => store.goBack()),
      ),
    progress &&
      notice(
        null,
        el("span", {}, progress.stage, wanted && ". The download will follow."),
        el("progress", { "aria-label": "Progress", value: progress.share || undefined }),
        button("Cancel", () => store.cancel()),
      ),
  );
}

function paint() {
  repaint = true;
  if (painting) return; // Drawing can change the state, as when playing reaches the end.
  painting = true;
  const focus = [];
  for (let at = document.activeElement; root.contains(at); at = at.parentElement) focus.push(at);
  try {
    while (repaint) {
      repaint = false;
      const { id, name, store } = current;
      store.draw();
      const view = {
        key: id,
        class: "view",
        id: `${name}-view`,
        "data-pending": String(store.pending),
      };
      render([masthead(current), el("main", view, store.drawn.parts, notices(store))], root);
      deliver(store);
    }
  } finally {
    painting = false;
  }
  keepFocus(focus);
  // Browsers ration changes to the address, so it waits for a pause.
  clearTimeout(linkTimer);
  linkTimer = setTimeout(writeLink, 300);
}

/** `path` runs from the focused element outwards. If that has gone, the focus stays nearby. */
function keepFocus(path) {
  const nearest = path.find((element) => element.isConnected);
  if (!nearest || document.activeElement !== document.body) return;
  if (nearest !== path[0] && nearest.tabIndex < 0) nearest.tabIndex = -1;
  nearest.focus({ preventScroll: true });
}

addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  // A field keeps its own undo, except the one whose typing replaces a clicked table.
  if (event.target.matches(":is([type=text], [type=number]):not(.expression)")) return;
  event.preventDefault();
  if (event.shiftKey) current.store.redo();
  else current.store.undo();
});
// Left to itself, a file dropped beside its target replaces the page and all the work on it.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  const { store } = current;
  if (store.drawn.take) store.drawn.take(file);
  else store.report("Tables go in the Learn view or the Card view.");
});
addEventListener("popstate", follow);
follow();
