// A link is #view/settings. What follows the # never leaves the browser.

export function readLink(names) {
  const [name, saved] = location.hash.slice(1).split("/");
  return names.includes(name) ? { name, saved } : { name: names[0] };
}

export function writeLink(name, settings) {
  history.replaceState(null, "", `#${name}/${encodeURIComponent(JSON.stringify(settings))}`);
}
