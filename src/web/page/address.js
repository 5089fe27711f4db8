// The address names the draft, the map, the node and the view.

/** @typedef {import("./types.js").Place} Place */

/** @returns {Place} */
export function here() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @param {Record<string, string | null | undefined>} values */
export function parameters(values) {
  const all = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) if (value) all.set(name, value);
  return all.toString();
}

/** @param {Place} place */
export function href(place) {
  return `#${parameters(place)}`;
}

/** @param {Place} place */
export function visit(place) {
  location.hash = href(place);
}

/**
 * Changes the address without a step in the browser's history.
 * @param {Place} changes
 */
export function note(changes) {
  history.replaceState(null, "", href({ ...here(), ...changes }));
}
