// The side panel, with all that the selected node holds.

import { button, h, outsideLink, refill, text } from "./dom.js";
import { valueIn } from "./model.js";
import { ago } from "./words.js";

/** @import {Card, Field, Id, Link} from "./types.js" */
/** @import {Editor} from "./editor.js" */

/** A note is saved when typing has paused for this long. */
const PAUSE_MS = 1200;

/** One value of a node. While it is being typed in, no change from elsewhere touches it. */
class Input {
  /**
   * The node that it shows, and the value that what is typed is an edit of.
   * @type {{id: Id, was: string} | null}
   */
  #of = null;
  #isEdited = false;
  #hasBeenTypedIn = false;
  #pause = 0;

  /**
   * @param {Editor} editor
   * @param {Field} field
   * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control
   */
  constructor(editor, field, control) {
    this.editor = editor;
    this.field = field;
    this.control = control;
    control.addEventListener("input", (event) => {
      this.#isEdited = true;
      this.#hasBeenTypedIn = field !== "task";
      clearTimeout(this.#pause);
      if (field === "note" && !(event instanceof InputEvent && event.isComposing))
        this.#pause = setTimeout(() => this.save(), PAUSE_MS);
    });
    control.addEventListener("change", () => this.save());
    control.addEventListener("blur", () => {
      this.save();
      this.#hasBeenTypedIn = false;
      this.show(editor.canvas.model.card(editor.canvas.selected), true);
    });
  }

  save() {
    clearTimeout(this.#pause);
    if (!this.#isEdited || !this.#of) return;
    const [{ id, was }, { field, control }] = [this.#of, this];
    const value = field === "note" ? control.value : control.value.trim();
    this.#isEdited = false;
    // Only the note is stored as it is typed, so only there is the next edit known to be one of this.
    this.#of = { id, was: value };
    this.#hasBeenTypedIn &&= field === "note";
    if (value !== was) this.editor.send({ do: "set", id, field, value, was });
  }

  /**
   * @param {Card | undefined} card
   * @param {boolean} onlyNotes Other values are not anticipated, and would flicker back until the server has answered.
   */
  show(card, onlyNotes = false) {
    const isSame = card?.id === this.#of?.id;
    // Someone has removed its node. What is still being typed must not go to the node that is selected now.
    const isOrphan = this.#of && !this.editor.canvas.model.card(this.#of.id);
    if (isOrphan && document.activeElement === this.control) return;
    if (!isSame) this.save();
    if (isSame && (this.#hasBeenTypedIn || (onlyNotes && this.field !== "note"))) return;
    const was = card ? valueIn(card, this.field) : "";
    if (isSame && was === this.#of?.was) return;
    this.#hasBeenTypedIn = false;
    this.#of = card ? { id: card.id, was } : null;
    this.control.value = this.field === "note" || this.field === "title" ? was : was.replaceAll("\n", ", ");
  }
}

export class Panel {
  #rest = h("div", { class: "rest" });
  #way = h("bdi", { class: "quiet" });

  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    const states = ["", "todo", "doing", "done", "dropped"].map((state) =>
      h("option", { value: state }, state || "no task"),
    );
    const line = (/** @type {string} */ placeholder) => h("input", { placeholder, dir: "auto", autocomplete: "off" });
    this.note = h("textarea", { rows: "7", dir: "auto", placeholder: "Write a note" });
    /** @type {[string, Input][]} */
    this.inputs = [
      ["Title", new Input(editor, "title", h("textarea", { rows: "2", dir: "auto" }))],
      ["Note", new Input(editor, "note", this.note)],
      ["Task", new Input(editor, "task", h("select", {}, ...states))],
      ["Assignee", new Input(editor, "assignee", line("a name"))],
      ["Deadline", new Input(editor, "due", line("2027-01-15"))],
      ["Tags", new Input(editor, "tags", line("one, another"))],
    ];
    const labelled = this.inputs.map(([label, { field, control }]) => {
      control.id = `field-${field}`;
      return h("div", { class: `field ${field}` }, h("label", { for: control.id }, label), control);
    });
    const onkeydown = (/** @type {KeyboardEvent} */ event) =>
      event.key === "Escape" && !event.isComposing && editor.focus();
    const close = button("×", () => editor.choose(null), { "aria-label": "Close the details", class: "plain" });
    this.element = h(
      "aside",
      { class: "panel details", "aria-label": "Details of the node", hidden: true, onkeydown },
      h("header", {}, this.#way, close),
      h("div", { class: "fields" }, ...labelled),
      this.#rest,
    );
  }

  save() {
    for (const [, input] of this.inputs) input.save();
  }

  /** @param {boolean} isOwnEdit The server has not answered it yet. */
  show(isOwnEdit = false) {
    const { canvas, mayEdit } = this.editor;
    const card = canvas.model.card(canvas.selected);
    this.element.hidden = !card;
    for (const [, input] of this.inputs) {
      input.show(card, isOwnEdit);
      input.control.toggleAttribute(input.field === "task" ? "disabled" : "readonly", !mayEdit);
    }
    this.#way.textContent = card ? canvas.model.way(card.id) : "";
    if (card) refill(this.#rest, this.#more(card));
  }

  /** @param {Id} id */
  #wayTo(id) {
    const { canvas } = this.editor;
    return button(canvas.model.title(id), () => canvas.select(id), { class: "link", dir: "auto", "data-key": id });
  }

  /**
   * @param {Card} card
   * @param {Link} link
   */
  #connection(card, link) {
    const [{ editor }, { start, end }] = [this, link];
    const edit = button(link.label || "no label", () => editor.relabel(link), {
      class: "plain quiet",
      dir: "auto",
      title: "Change the label",
    });
    const remove = button("×", () => editor.send({ do: "disconnect", start, end }), {
      class: "plain",
      "aria-label": "Remove the connection",
    });
    return h(
      "li",
      {},
      start === card.id ? "→" : "←",
      this.#wayTo(start === card.id ? end : start),
      edit,
      editor.mayEdit && remove,
    );
  }

  /** @param {Card} card */
  #more(card) {
    const { editor } = this;
    const { model, layout, imageAddress } = editor.canvas;
    const list = (/** @type {string} */ heading, /** @type {HTMLElement[]} */ items) =>
      items.length > 0 && h("section", {}, h("h3", {}, heading), h("ul", {}, ...items));
    const links = [...model.links.values()].filter(({ start, end }) => start === card.id || end === card.id);
    const action = (/** @type {string} */ label, /** @type {() => unknown} */ work) =>
      button(label, work, { "data-key": label });
    const isFocus = layout.focus === card.id;
    return [
      model.isOverdue(card) && h("p", { class: "warning" }, `Overdue since ${model.due(card)}`),
      card.claimed && h("p", { class: "quiet" }, `Claimed ${ago(card.claimed)}`),
      card.image && h("img", { src: imageAddress(card.image), alt: "The node's attachment" }),
      list(
        "Waits for",
        card.waits_for.map((id) => h("li", {}, this.#wayTo(id))),
      ),
      list(
        "Connections",
        links.map((link) => this.#connection(card, link)),
      ),
      list(
        "Links",
        card.urls.map((url) => h("li", {}, outsideLink(url))),
      ),
      list(
        "Also holds",
        card.more.map((more) => h("li", {}, h("span", { class: "quiet" }, more.kind), text(more.text))),
      ),
      h(
        "div",
        { class: "buttons" },
        editor.mayEdit && action("Add a child", () => editor.add("child")),
        editor.mayEdit && action("Connect", () => editor.beginConnecting()),
        action(isFocus ? "Show all" : "Focus", () => editor.canvas.focusOn(isFocus ? null : card.id)),
        editor.mayEdit && action("Delete", () => editor.remove()),
      ),
    ];
  }
}
