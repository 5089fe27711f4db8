// The screen of a draft: what it would change, on a canvas, and accepting or discarding that.

import { href, visit } from "./address.js";
import { changeElement } from "./changes.js";
import { ask, button, fill, h, placeholder, refill, text } from "./dom.js";
import { bar, noteConnection } from "./frame.js";
import { complain, keep, tell } from "./notices.js";
import { act, get, listen, reason } from "./server.js";
import { Stage } from "./stage.js";
import { capital, count } from "./words.js";

/** @import {Comparison, Conflict, Id, Overview, Place} from "./types.js" */

/** A longer list of changes is cut. The canvas has them all. */
const LISTED = 300;

export class Review {
  #picture = h("div", { class: "picture" });
  #list = h("div", { class: "rest" });
  #actions = h("div", { class: "buttons" });
  /** @type {{map: string, stage: Stage} | null} */
  #shown = null;
  /**
   * The map of each branch that is chosen, by its top.
   * @type {Map<Id, string>}
   */
  #chosen = new Map();
  #loading = Promise.resolve();

  /**
   * @param {string} draft
   * @param {Place} place
   */
  constructor(draft, place) {
    this.draft = draft;
    this.place = place;
    const panel = h("aside", { class: "panel", "aria-label": "Changes of the draft" }, this.#list);
    this.element = h(
      "div",
      { class: "screen" },
      bar(draft, h("span", { class: "badge changed" }, "draft"), h("span", { class: "gap" }), this.#actions),
      h("main", {}, h("div", { class: "split" }, this.#picture, panel)),
    );
    this.stopListening = listen({ draft }, { changed: () => this.#refresh() }, noteConnection);
  }

  close() {
    this.stopListening();
    this.#shown?.stage.canvas.close();
  }

  /** @param {Place} place */
  go(place) {
    if (place.draft !== this.draft) return false;
    this.place = place;
    this.#refresh();
    return true;
  }

  #refresh() {
    this.#loading = this.#loading
      .then(() => this.#load())
      .catch((error) => {
        this.#showInstead(
          placeholder("This draft cannot be shown", h("p", {}, reason(error)), h("a", { href: "#" }, "All maps")),
        );
        fill(this.#list, []);
        fill(this.#actions, []);
      });
  }

  /** @param {HTMLElement} element */
  #showInstead(element) {
    this.#shown?.stage.canvas.close();
    this.#shown = null;
    fill(this.#picture, [element]);
  }

  async #load() {
    const { draft } = this;
    /** @type {Overview} */
    const overview = await get("draft", { draft });
    const map = (overview.maps.find(([name]) => name === this.place.map) ?? overview.maps[0])?.[0];
    /** @type {Comparison | undefined} */
    const comparison = map && (await get("draft", { draft, map }));
    if (!map || !comparison)
      this.#showInstead(
        placeholder(overview.changes.length > 0 ? "This draft changes no node" : "This draft has no changes yet"),
      );
    else {
      if (this.#shown?.map !== map) {
        const stage = new Stage({ map, draft });
        stage.editor.readOnly = "This is how the map would be. Accept the draft, and then edit the map.";
        this.#showInstead(stage.element);
        this.#shown = { map, stage };
      }
      this.#shown.stage.compare(comparison);
    }
    this.#showList(overview, comparison);
  }

  /**
   * @param {Overview} overview
   * @param {Comparison | undefined} comparison
   */
  #showList(overview, comparison) {
    const { draft } = this;
    const section = (/** @type {string} */ heading, /** @type {import("./dom.js").Child[]} */ items) =>
      items.length > 0 && h("section", {}, h("h3", {}, heading), ...items);
    const maps = overview.maps.map(([map, changes, conflicts]) =>
      h(
        "a",
        {
          class: "row",
          href: href({ draft, map }),
          "aria-current": map === this.#shown?.map && "true",
          "data-key": map,
        },
        text(map),
        conflicts > 0 && h("span", { class: "badge conflict" }, count(conflicts, "conflict")),
        h("span", { class: "quiet" }, count(changes, "change")),
      ),
    );
    const whole = overview.changes.map(({ path, change, old, new: now }) =>
      h(
        "p",
        {},
        h("span", { class: "badge changed" }, change),
        " ",
        old && text(`${old} → `),
        text(path),
        !old && now && `: ${now}`,
      ),
    );
    const changes = comparison?.changes ?? [];
    const conflicts = [
      ...(comparison?.conflicts ?? []).map((conflict) => this.#conflict(conflict, conflict.node)),
      ...overview.conflicts.map((conflict) => this.#conflict(conflict, null)),
    ];
    const rows = changes.slice(0, LISTED).map((change) =>
      h(
        "div",
        { class: "choice" },
        change.node && this.#box(change.node, change.path, () => this.#showList(overview, comparison)),
        changeElement(change, () => change.node && this.#shown?.stage.canvas.select(change.node)),
      ),
    );
    refill(this.#list, [
      section("Maps", maps),
      section("In the library", whole),
      section("Conflicts", conflicts),
      section("Changes", rows),
      changes.length > LISTED && h("p", { class: "quiet" }, `The canvas has ${changes.length - LISTED} more.`),
    ]);
    const [chosen, isEmpty] = [
      this.#chosen.size,
      overview.maps.length + overview.changes.length + overview.conflicts.length === 0,
    ];
    refill(this.#actions, [
      button("Discard", () => this.#discard(), { "data-key": "discard" }),
      chosen > 0 &&
        button(
          `Accept ${chosen} chosen`,
          () =>
            this.#accept(
              overview,
              [...this.#chosen].map(([id, map]) => [map, id]),
            ),
          { "data-key": "chosen" },
        ),
      button("Accept all", () => this.#accept(overview, []), {
        class: "primary",
        disabled: isEmpty,
        "data-key": "all",
      }),
    ]);
  }

  /**
   * Choosing a node chooses all that is below it.
   * @param {Id} id
   * @param {string} path
   * @param {() => void} onchoice
   */
  #box(id, path, onchoice) {
    const above = this.#shown?.stage.canvas.model.lineage(id).slice(1) ?? [];
    const isImplied = above.some((card) => this.#chosen.has(card.id));
    const onchange = () => {
      if (!this.#chosen.delete(id)) this.#chosen.set(id, this.#shown?.map ?? "");
      onchoice();
    };
    return h("input", {
      type: "checkbox",
      "aria-label": `Choose the branch ${path}`,
      checked: isImplied || this.#chosen.has(id),
      disabled: isImplied,
      "data-key": `box ${id}`,
      onchange,
    });
  }

  /**
   * @param {Conflict} conflict
   * @param {Id | null} node One without a node is settled when the draft is accepted.
   */
  #conflict({ path, conflict, ours, theirs }, node) {
    const settled = (/** @type {string} */ prefer) => {
      const lost = prefer === "real" ? theirs : ours;
      if (lost) keep(`Settled in the draft, at ${path}.`, [["The text that gave way", lost]], [["Close", () => {}]]);
      this.#refresh();
    };
    const settle = (/** @type {string} */ label, /** @type {string} */ prefer) =>
      button(
        label,
        () =>
          act({ action: "settle", draft: this.draft, map: this.#shown?.map, node, prefer }).then(
            () => settled(prefer),
            complain,
          ),
        { "data-once": true },
      );
    return h(
      "div",
      { class: "disputed" },
      h("p", {}, !node && text(`${path}: `), `${capital(conflict)}.`),
      node &&
        h("div", { class: "buttons" }, settle("Keep the real map's", "real"), settle("Take the draft's", "draft")),
    );
  }

  /**
   * @param {Overview} overview
   * @param {[string, Id][]} branches
   */
  async #accept({ seen, maps }, branches) {
    const open =
      branches.length > 0
        ? 0
        : maps.reduce((sum, [, , conflicts]) => sum + conflicts, 0) +
          this.#list.querySelectorAll(".disputed:not(:has(button))").length;
    const side = h(
      "select",
      {},
      h("option", { value: "real" }, "the real map's"),
      h("option", { value: "draft" }, "the draft's"),
    );
    const question = [
      h("p", {}, "You can settle them one by one in the list, or all at once here."),
      h("label", {}, "In each conflict, keep", side),
    ];
    if (open > 0 && !(await ask("Some conflicts are not settled", question, "Accept"))) return;
    try {
      await act({ action: "accept", draft: this.draft, seen, branches, prefer: open > 0 ? side.value : null });
      tell("Accepted. The timeline of each map can undo it.");
      this.#chosen.clear();
      if (branches.length === 0) return visit({ map: this.#shown?.map });
    } catch (error) {
      complain(error);
    }
    this.#refresh();
  }

  async #discard() {
    const { draft } = this;
    try {
      await act({ action: "discard", draft });
      tell(
        "The draft is discarded.",
        button("Bring it back", () => act({ action: "restore", draft }).then(() => visit({ draft }), complain)),
      );
      visit({});
    } catch (error) {
      complain(error);
    }
  }
}
