// The first screen: the maps, and the drafts that wait.

import { href, visit } from "./address.js";
import { ask, button, fill, h, placeholder, refill, text } from "./dom.js";
import { bar, noteConnection } from "./frame.js";
import { complain } from "./notices.js";
import { searchField } from "./search.js";
import { act, get, listen, reason } from "./server.js";
import { ago, authorOf, count } from "./words.js";

/** @import {Draft, Hit, Listed, Listing, Place} from "./types.js" */

const FORMATS = [
  ["", "MindNode"],
  [".xmind", "XMind"],
  [".mm", "Freeplane"],
  [".opml", "OPML"],
  [".monkeymap", "Monkey Map"],
  [".mindgraph", "MindGraph"],
];

/** @param {string} words */
async function find(words) {
  /** @type {Hit[]} */
  const hits = await get("search", { words });
  return hits.map(({ map, node, title, snippet }) => ({
    title: title || "untitled",
    detail: snippet && snippet !== title ? `${map}: ${snippet}` : map,
    go: () => visit({ map, node: node ?? undefined }),
  }));
}

async function create() {
  const title = h("input", { required: true, autofocus: true, dir: "auto" });
  const format = h("select", {}, ...FORMATS.map(([value, name]) => h("option", { value }, name)));
  while (await ask("New map", [h("label", {}, "Name", title), h("label", {}, "Format", format)], "Create")) {
    const map = await act({ action: "create", title: title.value, extension: format.value }).catch(complain);
    if (map) return visit({ map });
  }
}

/** @param {Listed} listed */
function mapTile({ name, modified, latest, nodes, progress: { closed, total }, problem }) {
  const tasks =
    total > 0 &&
    h(
      "div",
      { class: "progress" },
      h("progress", { value: String(closed), max: String(total), "aria-label": "Tasks closed" }),
      `${closed} of ${count(total, "task")}`,
    );
  return h(
    "li",
    {},
    h(
      "a",
      { class: "tile", href: href({ map: name }), "data-key": name },
      h("h3", {}, text(name)),
      problem ? h("p", { class: "warning" }, `Not read, since ${problem}.`) : tasks,
      latest && h("p", { class: "latest" }, text(authorOf(latest)), ": ", text(latest.summary)),
      h(
        "p",
        { class: "quiet" },
        [!problem && count(nodes, "node"), modified && ago(modified)].filter(Boolean).join(" · "),
      ),
    ),
  );
}

/** @param {Draft} draft */
function draftTile({ name, begun, maps }) {
  const changes = maps.length > 0 ? text(maps.join(", ")) : "No map is changed yet.";
  return h(
    "li",
    {},
    h(
      "a",
      { class: "tile draft", href: href({ draft: name }), "data-key": `draft ${name}` },
      h("h3", {}, text(name)),
      h("p", { class: "latest" }, changes),
      h("p", { class: "quiet" }, `Begun ${ago(begun)}`),
    ),
  );
}

export class Library {
  #contents = h("main", { class: "library" }, h("p", { class: "quiet" }, "Reading the maps…"));
  #new = button("New map", create, { class: "primary", hidden: true });
  element = h(
    "div",
    { class: "screen" },
    bar(undefined, h("span", { class: "gap" }), searchField("Search all maps", find).element, this.#new),
    this.#contents,
  );
  close = listen({}, { changed: () => this.#load() }, noteConnection);

  /** @param {Place} place */
  go({ map, draft }) {
    return !map && !draft;
  }

  async #load() {
    try {
      this.#show(await get("library"));
    } catch (error) {
      fill(this.#contents, [placeholder("The library cannot be read", h("p", {}, reason(error)))]);
    }
  }

  /** @param {Listing} listing */
  #show({ root, person, is_read_only, is_one_map, maps, drafts }) {
    this.#new.hidden = is_read_only || is_one_map;
    const tiles = (/** @type {string} */ heading, /** @type {HTMLElement[]} */ items) =>
      items.length > 0 && h("section", {}, h("h2", {}, heading), fill(h("ul", { class: "tiles" }), items));
    refill(this.#contents, [
      tiles("Drafts that wait for you", drafts.map(draftTile)),
      tiles(count(maps.length, "map"), maps.map(mapTile)) ||
        placeholder("There is no map yet", h("p", {}, "Make one here, or put one into the folder below.")),
      h(
        "p",
        { class: "quiet" },
        text(root),
        is_read_only ? " · read-only" : " · your edits are signed ",
        !is_read_only && text(person),
      ),
    ]);
  }
}
