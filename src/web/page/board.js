// The open tasks of a map, by state and by assignee.

import { href } from "./address.js";
import { colourOf } from "./colours.js";
import { button, h, placeholder, refill, text } from "./dom.js";
import { assignees } from "./model.js";
import { complain } from "./notices.js";
import { get } from "./server.js";
import { ago } from "./words.js";

/** @import {Card, Id} from "./types.js" */
/** @import {Editor} from "./editor.js" */

const COLUMNS = ["Ready", "Doing", "Blocked"];
/** A column of one assignee shows no more. */
const SHOWN = 100;

export class Board {
  element = h("div", { class: "board" });

  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  async show() {
    const { map, canvas } = this.editor;
    /** @type {Id[][] | undefined} */
    const queues = await get("board", { map }).catch(complain);
    if (!queues) return;
    const columns = queues.map((ids) => ids.flatMap((id) => canvas.model.card(id) ?? []));
    const names = [...new Set(columns.flat().flatMap(assignees))].sort((a, b) => a.localeCompare(b));
    if (columns.flat().length === 0) {
      return refill(this.element, [
        placeholder("No task is open", h("p", {}, "Select a node on the map, and give it a task in the side panel.")),
      ]);
    }
    const heading = (/** @type {string} */ label, /** @type {number} */ index) =>
      h("th", { scope: "col" }, label, " ", h("span", { class: "quiet" }, String(columns[index]?.length)));
    const rows = [...names, null].map((name) => this.#row(name, columns));
    refill(this.element, [
      h(
        "table",
        { "aria-label": "Open tasks by assignee" },
        h("thead", {}, h("tr", {}, h("td"), ...COLUMNS.map(heading))),
        h("tbody", {}, ...rows),
      ),
    ]);
  }

  /**
   * @param {string | null} name
   * @param {Card[][]} columns
   */
  #row(name, columns) {
    const isTheirs = (/** @type {Card} */ card) =>
      name ? assignees(card).includes(name) : assignees(card).length === 0;
    const cells = columns.map((cards) => cards.filter(isTheirs));
    const cell = (/** @type {Card[]} */ cards, /** @type {number} */ index) =>
      h(
        "td",
        { "data-column": cards.length > 0 && COLUMNS[index] },
        ...cards.slice(0, SHOWN).map((card) => this.#task(card)),
        cards.length > SHOWN && h("p", { class: "quiet" }, `and ${cards.length - SHOWN} more`),
      );
    const who = text(name ?? "No one", "who");
    who.style.setProperty("--author", name && colourOf(name));
    return cells.flat().length > 0 && h("tr", {}, h("th", { scope: "row" }, who), ...cells.map(cell));
  }

  /** @param {Card} card */
  #task(card) {
    const { editor } = this;
    const { model } = editor.canvas;
    const [due, isOverdue] = [model.due(card), model.isOverdue(card)];
    const set = (/** @type {string} */ label, /** @type {string} */ value) =>
      editor.mayEdit &&
      button(label, () => editor.send({ do: "set", id: card.id, field: "task", value, was: card.task }), {
        "data-key": card.id + label,
        "data-once": true,
      });
    return h(
      "article",
      { class: isOverdue ? "task overdue" : "task" },
      h(
        "a",
        { href: href({ map: editor.map, node: card.id }), dir: "auto", "data-key": card.id },
        model.title(card.id),
      ),
      text(model.way(card.id), "quiet"),
      due &&
        h(
          "span",
          { class: isOverdue ? "warning" : "quiet" },
          `${isOverdue ? "Overdue" : "Due"} ${due.replace("T", " ")}`,
        ),
      card.claimed && h("time", { datetime: card.claimed }, `Claimed ${ago(card.claimed)}`),
      card.waits_for.length > 0 &&
        h("span", {}, "Waits for ", text(card.waits_for.map((id) => model.title(id)).join(", "))),
      h("div", { class: "buttons" }, card.task === "doing" && set("Give back", "todo"), set("Done", "done")),
    );
  }
}
