// The keyboard on a canvas.

import { ask, h } from "./dom.js";
import { middle } from "./layout.js";

/** @import {Canvas} from "./canvas.js" */
/** @import {Editor} from "./editor.js" */

const COMMAND = navigator.platform.startsWith("Mac") ? "⌘" : "Ctrl";
const KEYS = [
  ["Arrows", "Go to the next node"],
  ["Tab, Enter", "Add a child, or a sibling"],
  ["Type, or F2", "Retitle; Shift Enter breaks the line"],
  ["Space", "Fold or unfold"],
  ["Alt Arrows", "Move the node"],
  ["Delete", "Delete the branch"],
  [`${COMMAND} Z, ${COMMAND} Shift Z`, "Undo your last change, and redo it"],
  [`${COMMAND} Enter`, "Make it a task, or tick it"],
  [`${COMMAND} K`, "Connect it to another node"],
  [`${COMMAND} E`, "Edit its note and details; Escape comes back"],
  [`${COMMAND} F`, "Search"],
  [`${COMMAND} .`, "Show only this branch, or all again"],
  [`${COMMAND} 0, +, −`, "Fit, and zoom"],
  ["Escape", "Select nothing, so that Tab leaves the map"],
];

export function showKeys() {
  const rows = KEYS.map(([keys, what]) => h("tr", {}, h("th", { scope: "row" }, keys), h("td", {}, what)));
  return ask("Keys", [h("table", {}, ...rows)], "Close");
}

/**
 * @param {Canvas} canvas
 * @param {string} key
 */
function go({ layout, model, selected }, key) {
  const placed = layout.place(selected);
  if (!placed) return layout.tops[0];
  const { card, rect, depth, side } = placed;
  const { x, y } = middle(rect);
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const way = key === "ArrowRight" ? 1 : -1;
    if (depth > 0 && way !== side) return card.parent;
    const children = model.childrenOf(card.id);
    return children.find((id) => depth > 0 || (layout.place(id)?.side ?? way) === way);
  }
  const way = key === "ArrowDown" ? 1 : -1;
  const siblings = (depth === 0 ? layout.tops : model.childrenOf(card.parent)).filter(
    (id) => depth !== 1 || layout.place(id)?.side === side,
  );
  const sibling = siblings[siblings.indexOf(card.id) + way];
  if (sibling) return sibling;
  // Past the last sibling, it is the nearest card of that level or above.
  const region = { x: x - 4000, y: way === 1 ? y : y - 20000, width: 8000, height: 20000 };
  const beyond = layout
    .within(region)
    .filter(
      (own) =>
        own.side === side &&
        own.depth > 0 &&
        own.depth <= depth &&
        (middle(own.rect).y - y) * way > 1 &&
        !model.isWithin(card.id, own.card.id),
    );
  const distance = (/** @type {typeof placed} */ own) => Math.abs(middle(own.rect).y - y) + 300 * (depth - own.depth);
  return beyond.sort((a, b) => distance(a) - distance(b))[0]?.card.id;
}

/**
 * Up and down pass a sibling, inward leaves the parent, and outward goes into the sibling before.
 * @param {Editor} editor
 * @param {string} key
 */
function shift(editor, key) {
  const { layout, model, selected } = editor.canvas;
  const placed = layout.place(selected);
  if (!placed) return;
  const { id, parent } = placed.card;
  const siblings = model.childrenOf(parent);
  const index = siblings.indexOf(id);
  const [previous, above] = [siblings[index - 1], model.card(parent)];
  if (key === "ArrowUp") {
    if (previous) editor.move(id, parent, previous);
  } else if (key === "ArrowDown") {
    if (index + 1 < siblings.length) editor.move(id, parent, siblings[index + 2] ?? null);
  } else if ((key === "ArrowRight" ? 1 : -1) === placed.side) {
    if (previous) editor.move(id, previous, null);
  } else if (above) {
    const uncles = model.childrenOf(above.parent);
    editor.move(id, above.parent, uncles[uncles.indexOf(above.id) + 1] ?? null);
  }
}

/**
 * What a key does while a title is being typed.
 * @param {Editor} editor
 * @param {KeyboardEvent} event
 * @returns {(() => unknown) | undefined}
 */
function whileTyping(editor, { key, shiftKey }) {
  if (key === "Escape") return () => editor.finishTyping(false);
  if (key === "Enter" && !shiftKey) return () => editor.finishTyping();
  return key === "Tab" && !shiftKey ? () => editor.add("child") : undefined;
}

/**
 * @param {Editor} editor
 * @param {KeyboardEvent} event
 * @param {Record<string, () => unknown>} commands
 * @returns {(() => unknown) | undefined}
 */
function otherwise(editor, event, commands) {
  const [{ canvas }, { key }] = [editor, event];
  const { selected, camera } = canvas;
  if (event.metaKey || (event.ctrlKey && !event.altKey)) {
    /** @type {Record<string, () => unknown>} */
    const own = {
      z: () => editor.undo(event.shiftKey),
      y: () => editor.undo(true),
      k: () => editor.beginConnecting(),
      enter: () => selected && editor.tick(selected),
      ".": () => canvas.focusOn(canvas.layout.focus === selected ? null : selected),
      0: () => canvas.fit(),
      "+": () => camera.zoom(1.25),
      "=": () => camera.zoom(1.25),
      "-": () => camera.zoom(0.8),
      ...commands,
    };
    return own[key.toLowerCase()];
  }
  if (key.startsWith("Arrow"))
    return event.altKey ? () => shift(editor, key) : () => canvas.select(go(canvas, key) ?? selected);
  if (key === "Enter") return editor.connecting ? () => editor.choose(selected) : () => editor.add("sibling");
  if (key === "Escape") return () => editor.choose(editor.connecting);
  if (!selected) return undefined;
  if (key === "Tab") return editor.mayEdit && !event.shiftKey ? () => editor.add("child") : undefined;
  if (key === " ") return () => canvas.toggleFold(selected);
  if (key === "F2") return () => editor.retitle();
  return key === "Delete" || key === "Backspace" ? () => editor.remove() : undefined;
}

/**
 * @param {Editor} editor
 * @param {Record<string, () => unknown>} commands What further letters do with Ctrl or ⌘.
 */
export function listenToKeys(editor, commands) {
  editor.field.addEventListener("keydown", (event) => {
    // Safari ends a composition before it sends the Enter that ends it, and marks that key as 229.
    if (event.isComposing || event.keyCode === 229) return;
    const action = editor.isTyping ? whileTyping(editor, event) : otherwise(editor, event, commands);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
