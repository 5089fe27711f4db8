// The screen of one map: its canvas, its board and its timeline, all live.

import { href, note } from "./address.js";
import { Board } from "./board.js";
import { button, fill, h, placeholder } from "./dom.js";
import { bar, noteConnection } from "./frame.js";
import { outbox } from "./outbox.js";
import { Panel } from "./panel.js";
import { listen, Refusal } from "./server.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";
import { capital } from "./words.js";

/** @import {Card, Id, News, Place} from "./types.js" */

const VIEWS = ["map", "board", "timeline"];
/** A larger change marks only this many of its cards. */
const MARKED = 200;

export class Workspace {
  /** @type {Place} */
  #place;
  #isLoaded = false;
  #ending = new AbortController();
  #stopListening = () => {};
  #tabs = h("nav", { class: "tabs", "aria-label": "Views" });
  #follows = h("input", { type: "checkbox", role: "switch" });
  #readOnly = h("span", { class: "badge", hidden: true }, "read-only");

  /**
   * @param {string} map
   * @param {Place} place
   */
  constructor(map, place) {
    this.map = map;
    this.#place = place;
    this.stage = new Stage({ map }, { e: () => this.panel.note.focus() });
    const { canvas, editor, search } = this.stage;
    this.panel = new Panel(editor);
    this.board = new Board(editor);
    this.timeline = new Timeline(editor);
    this.views = [
      h("div", { class: "split" }, this.stage.element, this.panel.element),
      this.board.element,
      this.timeline.element,
    ];
    const history = h(
      "div",
      { class: "buttons" },
      button("Undo", () => editor.undo(false)),
      button("Redo", () => editor.undo(true)),
    );
    const follow = h(
      "label",
      { class: "switch", title: "Go to each change that someone makes" },
      this.#follows,
      "Follow",
    );
    this.element = h(
      "div",
      { class: "screen" },
      bar(map, this.#readOnly, this.#tabs, search.element, follow, history),
      h("main", {}, ...this.views),
    );
    canvas.addEventListener("select", () => this.#selected());
    editor.addEventListener("edit", () => queueMicrotask(() => this.panel.show(true)));
    const { signal } = this.#ending;
    // What was anticipated of a refused edit is wrong, so the whole map is fetched again.
    outbox.addEventListener("refusal", () => this.#listen(), { signal });
    addEventListener("beforeunload", () => this.#saveTyping(), { signal });
    addEventListener("pagehide", () => this.#saveTyping(), { signal });
    // The ages of claims and of versions move on.
    const minutes = setInterval(() => document.hidden || this.#refreshView(), 60_000);
    signal.addEventListener("abort", () => clearInterval(minutes));
    fill(this.stage.cover, [h("p", { class: "quiet" }, "Opening…")]);
    this.#listen();
    this.go(place);
  }

  #saveTyping() {
    this.stage.editor.finishTyping();
    this.panel.save();
  }

  close() {
    this.#saveTyping();
    this.#ending.abort();
    this.#stopListening();
    this.stage.canvas.close();
    this.timeline.close();
  }

  /** @param {Place} place */
  go(place) {
    if (place.map !== this.map || place.draft) return false;
    this.#place = place;
    const current = VIEWS.find((view) => view === place.view) ?? "map";
    const tab = (/** @type {string} */ view) =>
      h(
        "a",
        {
          href: href({ map: this.map, view: view === "map" ? undefined : view }),
          "aria-current": view === current && "page",
        },
        capital(view),
      );
    if (this.#tabs.children.length === 0) fill(this.#tabs, VIEWS.map(tab));
    for (const [index, view] of this.views.entries()) {
      view.hidden = VIEWS[index] !== current;
      this.#tabs.children[index]?.setAttribute("aria-current", view.hidden ? "false" : "page");
    }
    if (!this.#isLoaded) return true;
    this.#refreshView();
    if (place.node && this.stage.canvas.model.card(place.node)) this.stage.canvas.select(place.node);
    if (current === "map") this.stage.editor.focus();
    return true;
  }

  #refreshView() {
    if (this.#place.view === "board") this.board.show();
    else if (this.#place.view === "timeline") this.timeline.show(this.#place.time);
  }

  #selected() {
    const { selected } = this.stage.canvas;
    this.panel.show();
    if (
      selected &&
      selected !== this.#place.node &&
      this.#place.view &&
      document.activeElement === this.stage.search.input
    ) {
      this.go({ map: this.map });
    }
    this.#place.node = selected ?? undefined;
    note({ node: this.#place.node, view: this.#place.view });
  }

  #listen() {
    this.#stopListening();
    const trouble = (/** @type {Refusal} */ refusal) =>
      fill(this.stage.cover, [
        placeholder("This map cannot be shown", h("p", {}, refusal.message), h("a", { href: "#" }, "All maps")),
      ]);
    const onconnection = (/** @type {unknown} */ error) => {
      noteConnection(error);
      if (error instanceof Refusal) trouble(error);
    };
    const listeners = {
      map: (/** @type {News} */ news) => this.#take(news),
      problem: (/** @type {any} */ body) => trouble(new Refusal(body)),
    };
    this.#stopListening = listen({ map: this.map }, listeners, onconnection);
  }

  /** @param {News} news */
  #take(news) {
    const { canvas, editor, cover } = this.stage;
    const old = new Map(news.is_whole ? [] : news.cards.map(({ id }) => [id, canvas.model.card(id)]));
    const leavers = news.removed.map((id) => ({ id, parent: canvas.model.card(id)?.parent }));
    const changed = canvas.take(news, () => editor.anticipate());
    editor.readOnly = news.read_only && `${capital(news.read_only)}.`;
    this.#readOnly.hidden = editor.mayEdit;
    this.#readOnly.title = editor.readOnly ?? "";
    const begin = () => {
      fill(cover, []);
      editor.add("child");
    };
    const first = editor.mayEdit && button("Add the first node", begin, { class: "primary" });
    fill(cover, [canvas.model.mains.length === 0 && placeholder("This map has no nodes yet", first)]);
    this.panel.show();
    if (!this.#isLoaded) {
      this.#isLoaded = true;
      this.go(this.#place);
      return;
    }
    this.#refreshView();
    if (news.is_whole) return;
    // A parent whose list of children is all that changed is marked only if a child has left it.
    const says = (/** @type {Card | undefined} */ card) => JSON.stringify({ ...card, children: [], waits_for: [] });
    const own = changed.filter((id) => id in news.authors || says(old.get(id)) !== says(canvas.model.card(id)));
    const moved = Object.keys(news.authors).filter((id) => canvas.model.card(id));
    const marks = [...new Set([...own, ...moved])].map((id) => ({ id, by: id }));
    const left = leavers.flatMap(({ id, parent }) =>
      parent && canvas.model.card(parent) ? { id: parent, by: id } : [],
    );
    const reordered = marks.length + left.length === 0 ? changed.map((id) => ({ id, by: id })) : [];
    this.#mark([...marks, ...left, ...reordered].slice(0, MARKED), news);
  }

  /**
   * @param {{id: Id, by: Id}[]} marks Each card, with the one whose author it is to show.
   * @param {News} news
   */
  #mark(marks, { authors }) {
    const { canvas, editor } = this.stage;
    const isBusy =
      editor.isTyping || this.panel.element.contains(document.activeElement) || this.stage.gestures.isPressed;
    if (marks[0] && this.#follows.checked && !isBusy) canvas.show(marks[0].id);
    for (const { id, by } of marks) canvas.flash(id, (authors[by] ?? "another program") || "no name");
  }
}
