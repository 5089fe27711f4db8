// Who changed what in a map, with any version on a canvas.

import { href, visit } from "./address.js";
import { changeElement } from "./changes.js";
import { colourOf } from "./colours.js";
import { ask, button, fill, h, placeholder, refill, text } from "./dom.js";
import { complain, tell } from "./notices.js";
import { act, get, reason } from "./server.js";
import { Stage } from "./stage.js";
import { ago, authorOf, capital } from "./words.js";

/** @import {Comparison, Version} from "./types.js" */
/** @import {Editor} from "./editor.js" */

const PAGE = 100;

export class Timeline {
  #list = h("ol", { class: "versions" });
  #picture = h("div", { class: "picture" });
  element = h(
    "div",
    { class: "split" },
    this.#picture,
    h("aside", { class: "panel", "aria-label": "Versions" }, this.#list),
  );
  #most = PAGE;
  /** @type {{time: string, stage: Stage, comparison?: Comparison} | null} */
  #seen = null;
  /** @type {Version[]} */
  #versions = [];

  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  close() {
    this.#seen?.stage.canvas.close();
  }

  /** @param {string | undefined} time That of the version to see. With none, it is the latest. */
  async show(time) {
    const { map } = this.editor;
    this.#versions = (await get("log", { map, most: String(this.#most) }).catch(complain)) ?? this.#versions;
    const wanted = this.#versions.find((own) => own.time === time) ?? this.#versions[0];
    if (wanted && wanted.time !== this.#seen?.time) await this.#see(wanted);
    this.#showList();
  }

  /** @param {Version} version */
  async #see({ revision, time }) {
    const source = { map: this.editor.map, revision, time };
    const stage = new Stage(source);
    stage.editor.readOnly = "A past version cannot be changed. Go to Map to edit.";
    this.close();
    /** @type {{time: string, stage: Stage, comparison?: Comparison}} */
    const seen = { time, stage };
    this.#seen = seen;
    fill(this.#picture, [stage.element]);
    try {
      const comparison = await get("version", source);
      seen.comparison = comparison;
      stage.compare(comparison);
    } catch (error) {
      fill(stage.cover, [placeholder("This version cannot be shown", h("p", {}, reason(error)))]);
    }
  }

  #showList() {
    const seen = this.#versions.find((own) => own.time === this.#seen?.time);
    const more = () => {
      this.#most += PAGE;
      this.show(this.#seen?.time);
    };
    const items = this.#versions.map((version) => this.#item(version, version === seen));
    refill(this.#list, [
      ...items,
      items.length === this.#most && h("li", {}, button("Show older versions", more, { "data-key": "older" })),
    ]);
  }

  /**
   * @param {Version} version
   * @param {boolean} isSeen
   */
  #item(version, isSeen) {
    const { revision, time, kind, summary, warning } = version;
    const who = text(authorOf(version), "who");
    who.style.setProperty("--author", version.author && colourOf(version.author));
    const link = h(
      "a",
      {
        href: href({ map: this.editor.map, view: "timeline", time }),
        "aria-current": isSeen && "true",
        "data-key": revision + time,
      },
      h(
        "span",
        {},
        who,
        " ",
        h("time", { datetime: time, title: new Date(time).toLocaleString(), class: "quiet" }, ago(time)),
      ),
      text(kind === "undo" ? `Undo: ${summary}` : capital(summary)),
    );
    return h(
      "li",
      {},
      link,
      isSeen && warning && h("p", { class: "warning" }, capital(warning)),
      isSeen && this.#details(version),
    );
  }

  /** @param {Version} version */
  #details({ revision, time, author, kind }) {
    const { map, mayEdit } = this.editor;
    const changes = this.#seen?.comparison?.changes.slice(0, 100) ?? [];
    const undo = (/** @type {{action: string} & Record<string, unknown>} */ action) =>
      act({ map, ...action }).then((made) => {
        tell(`Undone: ${made.summary ?? "the map was like that already"}.`);
        visit({ map });
      }, complain);
    const undoAuthor = async () => {
      const body = h(
        "p",
        {},
        "This takes back this change and all later ones by ",
        text(author ?? ""),
        " in this map. Everyone else's stay.",
      );
      if (await ask("Undo one author's changes", [body], "Undo them"))
        undo({ action: "undo_author", author, since: time });
    };
    const mayUndo = mayEdit && !["first", "created", "undo"].includes(kind);
    return h(
      "div",
      { class: "opened" },
      ...changes.map((change) =>
        changeElement(change, () => change.node && this.#seen?.stage.canvas.select(change.node)),
      ),
      mayUndo &&
        h(
          "div",
          { class: "buttons" },
          button("Undo this change", () => undo({ action: "undo_revision", revision })),
          author && button(`Undo all by ${author} since`, undoAuthor),
        ),
    );
  }
}
