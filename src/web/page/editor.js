// Editing a map on its canvas.
//
// One text field has the keyboard for as long as the canvas does. It is invisible until something is
// typed, so an input method can begin on a selected card as it would anywhere else.

import { ask, h, text } from "./dom.js";
import { level } from "./measure.js";
import { complain, tell } from "./notices.js";
import { outbox } from "./outbox.js";
import { act } from "./server.js";

/** @import {Id, Link, Wish} from "./types.js" */
/** @import {Canvas} from "./canvas.js" */
/** @import {Placed} from "./layout.js" */

export class Editor extends EventTarget {
  field = h("textarea", {
    class: "typing",
    dir: "auto",
    rows: "1",
    role: "combobox",
    "aria-label": "Mind map. Type to retitle the selected node.",
    "aria-haspopup": "tree",
    "aria-controls": "tree",
    "aria-expanded": "true",
    autocomplete: "off",
  });
  /**
   * Why the map cannot be edited, if it cannot.
   * @type {string | null}
   */
  readOnly = null;
  /**
   * The start of a connection whose end is to be chosen next.
   * @type {Id | null}
   */
  connecting = null;
  /**
   * What the field's text is for. A new node is not sent before it has its title.
   * @type {Extract<Wish, {do: "add" | "set"}> | null}
   */
  #typing = null;
  /** @type {number[]} The versions that this page's undos have made. */
  #undone = [];

  /**
   * @param {Canvas} canvas
   * @param {string} map
   */
  constructor(canvas, map) {
    super();
    this.canvas = canvas;
    this.map = map;
    canvas.world.append(this.field);
    canvas.onlabel = (link) => this.relabel(link);
    canvas.addEventListener("draw", () => this.#placeField());
    canvas.addEventListener("select", () =>
      this.field.setAttribute("aria-activedescendant", canvas.selected ? `node-${canvas.selected}` : ""),
    );
    this.field.addEventListener("input", () => this.#typed());
    // Leaving for another window is no end of the typing.
    this.field.addEventListener("blur", () => document.hasFocus() && this.finishTyping());
  }

  get isTyping() {
    return this.#typing !== null;
  }

  get mayEdit() {
    return this.readOnly === null;
  }

  /** Says why not, if not. */
  #allows() {
    if (this.readOnly) tell(this.readOnly);
    return this.mayEdit;
  }

  focus() {
    if (!document.querySelector("dialog")) this.field.focus({ preventScroll: true });
  }

  /** Makes again, in what the server has just sent, the edits that it has not heard of. */
  anticipate() {
    const waiting = outbox.waiting.filter(({ map }) => map === this.map).map(({ wish }) => wish);
    for (const wish of [...waiting, ...(this.#typing?.do === "add" ? [this.#typing] : [])])
      this.canvas.model.anticipate(wish);
  }

  /** @param {Wish} wish */
  send(wish) {
    if (!this.#allows()) return;
    this.#undone = [];
    outbox.send(this.map, wish, this.canvas.model.title("id" in wish ? wish.id : wish.start));
    this.canvas.steadily(() => this.canvas.model.anticipate(wish));
    this.dispatchEvent(new Event("edit"));
  }

  /** @param {Id | null} id */
  choose(id) {
    const start = this.connecting;
    this.connecting = null;
    if (start && id && start !== id) this.connect(start, id);
    else this.canvas.select(id, Boolean(id) && this.canvas.camera.scale < 0.3);
  }

  /** @param {"child" | "sibling"} kind */
  add(kind) {
    this.finishTyping();
    if (!this.#allows()) return;
    const { canvas } = this;
    const card = canvas.model.card(canvas.selected);
    const isChild = card && (kind === "child" || canvas.layout.tops.includes(card.id));
    const parent = isChild ? card.id : (card?.parent ?? null);
    const siblings = canvas.model.childrenOf(parent);
    const before = card && !isChild ? (siblings[siblings.indexOf(card.id) + 1] ?? null) : null;
    const id = crypto.randomUUID().replaceAll("-", "");
    /** @type {Wish} */
    const wish = { do: "add", id, parent, before, title: "" };
    canvas.steadily(() => canvas.model.anticipate(wish));
    canvas.select(id);
    this.#begin(wish, "");
  }

  retitle() {
    const card = this.canvas.model.card(this.canvas.selected);
    if (!card || !this.#allows()) return;
    this.#begin({ do: "set", id: card.id, field: "title", value: card.title, was: card.title }, card.title);
    this.field.select();
  }

  /**
   * @param {Extract<Wish, {do: "add" | "set"}>} wish
   * @param {string} start
   */
  #begin(wish, start) {
    this.#typing = wish;
    if (this.field.value !== start) this.field.value = start;
    this.field.classList.add("active");
    this.focus();
    this.canvas.show(wish.id);
    this.#placeField();
  }

  #typed() {
    const card = this.canvas.model.card(this.canvas.selected);
    if (this.#typing) this.#placeField();
    else if (card && this.#allows())
      this.#begin({ do: "set", id: card.id, field: "title", value: "", was: card.title }, this.field.value);
    else if (this.canvas.model.mains.length === 0 && this.#allows()) {
      const typed = this.field.value;
      this.add("child");
      this.field.value = typed;
    } else this.field.value = "";
  }

  /** Where its card has been removed meanwhile, the field stays where it is. */
  #placeField() {
    const { field } = this;
    const placed = this.canvas.layout.place(this.#typing?.id ?? this.canvas.selected);
    if (placed) {
      const { size, weight } = level(placed.depth);
      const width = Math.max(placed.rect.width, 220);
      const x = placed.side === 1 ? placed.rect.x : placed.rect.x + placed.rect.width - width;
      Object.assign(field.style, {
        left: `${x}px`,
        top: `${placed.rect.y}px`,
        width: `${width}px`,
        minHeight: `${placed.rect.height}px`,
        fontSize: `${size}px`,
        fontWeight: weight,
      });
    }
    field.style.height = "0";
    if (this.#typing) field.style.height = `${field.scrollHeight + 4}px`;
  }

  /** @param {boolean} keeps Whether what was typed is saved. */
  finishTyping(keeps = true) {
    const [wish, typed] = [this.#typing, this.field.value.trim()];
    if (!wish) return;
    this.#typing = null;
    this.field.value = "";
    this.field.classList.remove("active");
    if (wish.do === "set") {
      if (keeps && typed !== wish.was) this.send({ ...wish, value: typed });
    } else if (keeps && typed) {
      this.canvas.model.anticipate({ do: "set", id: wish.id, field: "title", value: typed, was: null });
      this.send({ ...wish, title: typed });
    } else {
      this.#leave(wish.id);
      this.canvas.steadily(() => this.canvas.model.anticipate({ do: "remove", id: wish.id }));
    }
  }

  /**
   * Selects the neighbour of a card that is about to go.
   * @param {Id} id
   */
  #leave(id) {
    const parent = this.canvas.model.card(id)?.parent ?? null;
    const siblings = this.canvas.model.childrenOf(parent);
    const index = siblings.indexOf(id);
    this.canvas.select(siblings[index - 1] ?? siblings[index + 1] ?? parent, false);
  }

  remove() {
    const id = this.canvas.selected;
    if (!id || !this.#allows()) return;
    this.#leave(id);
    this.send({ do: "remove", id });
  }

  /**
   * @param {Id} id
   * @param {Placed} target
   * @param {"on" | "above" | "below"} where
   */
  drop(id, { card, side, depth }, where) {
    const siblings = this.canvas.model.childrenOf(card.parent).filter((own) => own !== id);
    const before = where === "above" ? card.id : (siblings[siblings.indexOf(card.id) + 1] ?? null);
    if (where !== "on" && depth === 1) this.canvas.layout.setSide(id, side);
    this.move(id, where === "on" ? card.id : card.parent, where === "on" ? null : before);
  }

  /**
   * @param {Id} id
   * @param {Id | null} parent
   * @param {Id | null} before
   */
  move(id, parent, before) {
    this.send({ do: "move", id, parent, before });
    this.canvas.select(id);
  }

  /** @param {Id} id */
  tick(id) {
    const was = this.canvas.model.card(id)?.task ?? "";
    const { closed, total } = this.canvas.model.progress(id);
    this.send({ do: "set", id, field: "task", was, value: closed < total ? "done" : "todo" });
  }

  beginConnecting() {
    if (!this.canvas.selected || !this.#allows()) return;
    this.connecting = this.canvas.selected;
    tell("Click the node to connect to, or go to it and press Enter.");
    this.focus();
  }

  /**
   * @param {Id} start
   * @param {Id} end
   */
  connect(start, end) {
    return this.relabel(this.canvas.model.links.get(start + end) ?? { start, end, label: "" });
  }

  /** @param {Pick<Link, "start" | "end" | "label">} link */
  async relabel({ start, end, label }) {
    if (!this.#allows()) return;
    const { model } = this.canvas;
    const input = h("input", { value: label, dir: "auto", list: "labels", autofocus: true });
    const labels = h(
      "datalist",
      { id: "labels" },
      h("option", { value: "depends_on" }),
      h("option", { value: "context_for" }),
    );
    const body = [
      h("p", {}, text(model.title(start)), " → ", text(model.title(end))),
      h("label", {}, "Label", input),
      labels,
      h("p", { class: "quiet" }, "With depends_on, the first waits for the second."),
    ];
    if (await ask("Connection", body, "Save")) this.send({ do: "connect", start, end, label: input.value.trim() });
    this.focus();
  }

  /** @param {boolean} isRedo */
  async undo(isRedo) {
    this.finishTyping();
    if (!this.#allows()) return;
    await outbox.settled();
    const version = isRedo ? this.#undone.pop() : undefined;
    if (isRedo && version === undefined) return tell("There is nothing to redo.");
    try {
      const made = await act({ action: isRedo ? "redo" : "undo", map: this.map, version });
      if (!isRedo && made.version !== null) this.#undone.push(made.version);
      tell(`${isRedo ? "Redone" : "Undone"}: ${made.summary ?? "the map was like that already"}.`);
    } catch (error) {
      complain(error);
    }
  }
}
