// A link is #view/settings. What follows the # never leaves the browser.

let known;

/** `own` marks an address that the page wrote itself, as met again by Back, Forward or reload. */
export function readLink(names) {
  known = location.hash;
  const [name, saved] = known.slice(1).split("/");
  return names.includes(name) ? { name, saved, own: history.state === "own" } : { name: names[0] };
}

export function writeLink(name, settings) {
  if (location.hash !== known) return; // The user has just moved on, and the page has yet to hear.
  history.replaceState("own", "", `#${name}/${encodeURIComponent(JSON.stringify(settings))}`);
  known = location.hash;
}
