// A search field with a list of what it finds.

import { fill, h, text } from "./dom.js";
import { complain } from "./notices.js";

/** @typedef {{title: string, detail: string, go: () => void}} Found */

const SHOWN = 50;

/**
 * @param {string} label
 * @param {(words: string) => Found[] | Promise<Found[]>} find
 * @param {() => void} onleave
 */
export function searchField(label, find, onleave = () => {}) {
  /** @type {Found[]} */
  let found = [];
  let active = 0;
  const list = h("div", { class: "results", role: "listbox", id: "results", "aria-label": "Results", hidden: true });
  const close = () => {
    list.hidden = true;
    input.ariaExpanded = "false";
  };
  const choose = (/** @type {Found | undefined} */ own) => {
    close();
    own?.go();
  };
  const show = () => {
    const option = (/** @type {Found} */ own, /** @type {number} */ index) =>
      h(
        "div",
        {
          role: "option",
          id: `result-${index}`,
          "aria-selected": String(index === active),
          onclick: () => choose(own),
        },
        text(own.title),
        text(own.detail, "quiet"),
      );
    fill(list, found.length > 0 ? found.map(option) : [h("p", { class: "quiet" }, "Nothing has all of those words.")]);
    list.hidden = false;
    input.ariaExpanded = "true";
    input.setAttribute("aria-activedescendant", `result-${active}`);
    list.children[active]?.scrollIntoView({ block: "nearest" });
  };
  // One search runs at a time, and the next is for whatever has been typed by then.
  let searching = Promise.resolve();
  let searched = "";
  const search = async () => {
    const words = input.value.trim();
    if (!words) return close();
    if (words === searched && !list.hidden) return;
    [found, active, searched] = [(await find(words)).slice(0, SHOWN), 0, words];
    if (document.activeElement === input) show();
  };
  const oninput = () => {
    searching = searching.then(search).catch(complain);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter" || event.key === "Escape")) return;
    event.preventDefault();
    if (step && found.length > 0) {
      active = (active + step + found.length) % found.length;
      show();
    } else if (event.key === "Enter") searching.then(() => list.hidden || choose(found[active]));
    else if (event.key === "Escape") choose({ title: "", detail: "", go: onleave });
  };
  const input = h("input", {
    type: "search",
    role: "combobox",
    placeholder: label,
    "aria-label": label,
    "aria-controls": "results",
    "aria-expanded": "false",
    dir: "auto",
    autocomplete: "off",
    oninput,
    onfocus: oninput,
    onkeydown,
    onblur: close,
  });
  // A press on the list must not take the focus, which would close it.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  return { input, element: h("div", { class: "search", role: "search" }, input, list) };
}
