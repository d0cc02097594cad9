// Shows the view that the address names, and keeps the address in step with its settings.

import { cardView } from "./card/view.js";
import { learnView } from "./learn/view.js";
import { logicView } from "./logic/view.js";
import { neuronView } from "./neuron/view.js";
import { html } from "./shared/dom.js";
import { offerDownloads } from "./shared/downloads.js";
import { readLink, writeLink } from "./shared/link.js";
import { createNotices } from "./shared/notices.js";
import { ask, createChannel } from "./shared/requests.js";

const VIEWS = { neuron: neuronView, learn: learnView, logic: logicView, card: cardView };
const catalogue = await ask("catalogue", null);
const copyButton = document.querySelector("#copy-link");
const opened = new Map();
let current;
let linkTimer;
let copied;

function updateLink() {
  clearTimeout(linkTimer);
  writeLink(current.name, current.settings());
  copyButton.textContent = location.href === copied ? "Copied" : "Copy link";
}

// Browsers ration changes to the address, so it waits for a pause.
function remember() {
  clearTimeout(linkTimer);
  linkTimer = setTimeout(updateLink, 300);
}

function open(name, saved) {
  const notices = createNotices();
  const channel = (options) => createChannel({ notices, onSend: remember, ...options });
  const view = VIEWS[name]({ saved, catalogue, channel, notices, remember });
  const element = html(
    "section",
    { class: "view", id: `${name}-view` },
    view.parts,
    notices.element,
  );
  opened.get(name)?.element.remove();
  opened.set(name, { ...view, name, element, notices });
  document.querySelector("main").append(element);
}

function follow() {
  const { name, saved, own } = readLink(Object.keys(VIEWS));
  try {
    // A link holds no file, so going back to a view must not rebuild it from one.
    if (!opened.has(name) || (saved && !own))
      open(name, saved ? JSON.parse(decodeURIComponent(saved)) : {});
  } catch {
    if (!opened.has(name)) open(name, {});
    opened.get(name).notices.report("This link is damaged, so its settings were left out.");
  }
  current = opened.get(name);
  for (const view of opened.values()) view.element.hidden = view !== current;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  }
  remember();
}

copyButton.addEventListener("click", async () => {
  updateLink();
  try {
    const link = location.href;
    await navigator.clipboard.writeText(link);
    copied = link;
    updateLink();
  } catch {
    current.notices.report("The browser refused. Copy the link from the address bar.");
  }
});

// Left to itself, a file dropped beside its target replaces the page and all the work on it.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  if (current.take) current.take(file);
  else current.notices.report("Tables go in the Learn view or the Card view.");
});
addEventListener("hashchange", follow);
offerDownloads(document.querySelector("#downloads"), catalogue.exports, () => current);
follow();
