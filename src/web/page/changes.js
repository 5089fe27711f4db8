// One change in words, with a note line by line.

import { h, text } from "./dom.js";

/** @import {Marked} from "./types.js" */

/** How many lines that stayed are shown around those that did not. */
const CONTEXT = 2;

/** @param {[string, string][]} lines */
function noteLines(lines) {
  const isNear = (/** @type {number} */ index) =>
    lines.slice(Math.max(index - CONTEXT, 0), index + CONTEXT + 1).some(([sign]) => sign !== " ");
  const row = (/** @type {[string, string]} */ [sign, line], /** @type {number} */ index) => {
    if (!isNear(index)) return isNear(index - 1) && index > 0 && h("div", { class: "quiet" }, "…");
    return h(sign === "+" ? "ins" : sign === "-" ? "del" : "div", { dir: "auto" }, line || " ");
  };
  return h("div", { class: "lines" }, ...lines.slice(0, 2000).map(row));
}

/**
 * @param {Marked} marked
 * @param {() => unknown} go
 */
export function changeElement({ path, change, field, old, new: now, lines }, go) {
  const kind = ["added", "removed", "moved"].includes(change) ? change : "changed";
  const what = change === "changed" && field ? `changed ${field}` : change;
  const hasValues = field !== "note" && kind !== "added" && kind !== "removed";
  return h(
    "div",
    { class: "change" },
    h(
      "button",
      { type: "button", class: "plain", title: path, onclick: go, "data-key": path + what },
      h("span", { class: `badge ${kind}` }, what),
      text(path.split("/").at(-1) ?? path),
    ),
    hasValues &&
      h("div", { class: "lines" }, old && h("del", { dir: "auto" }, old), now && h("ins", { dir: "auto" }, now)),
    lines.length > 0 && noteLines(lines),
  );
}
