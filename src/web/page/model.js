// The map that is on the screen: what the server last said, with the person's own edits made ahead of it.

import { folded, isPast } from "./words.js";

/** @import {Card, Field, Id, Link, Progress, Update, Wish} from "./types.js" */

/**
 * @param {Id} id
 * @param {Id | null} parent
 * @param {string} title
 * @returns {Card}
 */
function newCard(id, parent, title) {
  const look = { colour: null, fill: null, ink: null, is_folded: false, is_left: false, position: null };
  const task = { task: null, due: null, claimed: null, waits_for: [] };
  return { id, parent, title, children: [], note: "", tags: [], urls: [], more: [], image: null, ...look, ...task };
}

/** @param {Card} card */
export function assignees(card) {
  return card.tags.filter(({ name }) => name.startsWith("@")).map(({ name }) => name.slice(1));
}

/** @param {Card} card */
export function plainTags(card) {
  return card.tags.filter(({ name }) => !name.startsWith("@") && !(card.due && /^due:/i.test(name)));
}

/**
 * As the server spells it when it compares.
 * @param {Card} card
 * @param {Field} field
 */
export function valueIn(card, field) {
  if (field === "tags")
    return plainTags(card)
      .map(({ name }) => name)
      .join("\n");
  return field === "assignee" ? assignees(card).join("\n") : (card[field] ?? "");
}

export class Model {
  /** @type {Map<Id, Card>} */
  cards = new Map();
  /** @type {Map<string, Link>} */
  links = new Map();
  /** @type {Id[]} */
  mains = [];
  /** @type {string | null} */
  background = null;
  /** @type {Map<Id, Progress>} */
  #progress = new Map();
  /**
   * It hears of each card that has changed, and of those above it.
   * @type {(id: Id) => void}
   */
  ontouch = () => {};

  /**
   * Gives the IDs of the cards that it changed.
   * @param {Update} update
   */
  take(update) {
    const present = new Set(update.is_whole ? update.cards.map((card) => card.id) : []);
    const removed = update.is_whole ? [...this.cards.keys()].filter((id) => !present.has(id)) : update.removed;
    const differs = (/** @type {Card} */ card) =>
      !this.cards.has(card.id) || JSON.stringify(this.cards.get(card.id)) !== JSON.stringify(card);
    const changed = update.cards.filter(differs);
    for (const id of removed) this.#touch(id);
    for (const id of removed) this.cards.delete(id);
    for (const card of changed) this.cards.set(card.id, card);
    if (this.cards.size > changed.length || this.#progress.size > 0) for (const card of changed) this.#touch(card.id);
    if (update.is_whole) this.links.clear();
    for (const [start, end] of update.unlinked) this.links.delete(start + end);
    for (const link of update.links) this.links.set(link.start + link.end, link);
    this.mains = update.mains ?? this.mains;
    this.background = update.background;
    return changed.map((card) => card.id);
  }

  /**
   * Makes an edit as the server is expected to. Making it again changes nothing more.
   * @param {Wish} wish
   */
  anticipate(wish) {
    if (wish.do === "connect" || wish.do === "disconnect") return;
    const card = this.cards.get(wish.id);
    if (wish.do === "set") {
      // Where the value is no longer the one that was edited, only the server knows what will come of it.
      const isText = wish.field === "title" || wish.field === "note";
      if (card && isText && (wish.was === null || wish.was === valueIn(card, wish.field)))
        this.#put({ ...card, [wish.field]: wish.value });
    } else if (wish.do === "remove") {
      if (card) this.#detach(card);
      for (const below of [...this.branch(wish.id)]) this.cards.delete(below.id);
    } else if ((wish.parent === null || this.cards.has(wish.parent)) && !this.isWithin(wish.parent, wish.id)) {
      if (wish.do === "move" && card) this.#attach({ ...card, parent: wish.parent }, wish.before);
      if (wish.do === "add" && !this.childrenOf(wish.parent).includes(wish.id)) {
        this.#attach({ ...(card ?? newCard(wish.id, wish.parent, wish.title)), parent: wish.parent }, wish.before);
      }
    }
  }

  /** @param {Id} id */
  #touch(id) {
    for (const own of new Set([id, ...this.lineage(id).map((card) => card.id)])) {
      this.#progress.delete(own);
      this.ontouch(own);
    }
  }

  /** @param {Card} card */
  #put(card) {
    this.cards.set(card.id, card);
    this.#touch(card.id);
  }

  /**
   * @param {Id | null} parent
   * @param {Id[]} children
   */
  #setChildren(parent, children) {
    const card = this.card(parent);
    if (card) this.#put({ ...card, children });
    else if (parent === null) this.mains = children;
  }

  /** @param {Card} card */
  #detach({ id, parent }) {
    this.#setChildren(
      parent,
      this.childrenOf(parent).filter((own) => own !== id),
    );
  }

  /**
   * @param {Card} card
   * @param {Id | null} before
   */
  #attach(card, before) {
    const old = this.cards.get(card.id);
    if (old) this.#detach(old);
    const siblings = this.childrenOf(card.parent).filter((own) => own !== card.id);
    const place = before === null ? -1 : siblings.indexOf(before);
    this.#put(card);
    this.#setChildren(card.parent, siblings.toSpliced(place < 0 ? siblings.length : place, 0, card.id));
  }

  /** @param {Id | null | undefined} id */
  card(id) {
    return id ? this.cards.get(id) : undefined;
  }

  /** @param {Id | null} parent */
  childrenOf(parent) {
    return (parent === null ? this.mains : (this.cards.get(parent)?.children ?? [])).filter(
      (id) => this.cards.get(id)?.parent === parent,
    );
  }

  /**
   * The card and those above it, the nearest first.
   * @param {Id | null | undefined} id
   */
  lineage(id) {
    /** @type {Card[]} */
    const cards = [];
    for (let card = this.card(id); card && cards.length <= this.cards.size; card = this.card(card.parent))
      cards.push(card);
    return cards;
  }

  /**
   * @param {Id | null} id
   * @param {Id} top
   */
  isWithin(id, top) {
    return this.lineage(id).some((card) => card.id === top);
  }

  /**
   * In document order. With no top, it is all of the map.
   * @param {Id | null} top
   * @returns {Generator<Card>}
   */
  *branch(top) {
    const ahead = top === null ? this.mains.toReversed() : [top];
    for (let id = ahead.pop(); id; id = ahead.pop()) {
      const card = this.cards.get(id);
      if (card) yield card;
      for (const child of this.childrenOf(id).reverse()) ahead.push(child);
    }
  }

  /**
   * @param {Id} id
   * @returns {Progress}
   */
  progress(id) {
    let sum = this.#progress.get(id);
    if (!sum) {
      const task = this.cards.get(id)?.task;
      sum = { closed: task === "done" || task === "dropped" ? 1 : 0, total: task ? 1 : 0 };
      for (const child of this.childrenOf(id)) {
        const below = this.progress(child);
        sum.closed += below.closed;
        sum.total += below.total;
      }
      this.#progress.set(id, sum);
    }
    return sum;
  }

  /**
   * The earliest deadline at or above a card.
   * @param {Card} card
   */
  due(card) {
    return this.lineage(card.id)
      .flatMap((own) => own.due ?? [])
      .sort()[0];
  }

  /** @param {Card} card */
  isOverdue(card) {
    const due = (card.task === "todo" || card.task === "doing") && this.due(card);
    return Boolean(due && isPast(due));
  }

  /** @param {Id} id */
  title(id) {
    return this.cards.get(id)?.title || "untitled";
  }

  /**
   * The titles above a card.
   * @param {Id} id
   */
  way(id) {
    return this.lineage(id)
      .slice(1)
      .reverse()
      .map((card) => card.title)
      .join(" › ");
  }

  /**
   * The cards that have all of the words. Those that have them in their title come first.
   * @param {string} typed
   */
  search(typed) {
    const words = folded(typed).split(/\s+/).filter(Boolean);
    const hasAll = (/** @type {string} */ text) => words.every((word) => text.includes(word));
    const all = (/** @type {Card} */ card) => [
      card.title,
      card.note,
      ...card.urls,
      ...card.tags.map(({ name }) => `#${name}`),
      ...card.more.map((more) => more.text),
    ];
    const found = [...this.branch(null)].filter((card) => hasAll(folded(all(card).join("\n"))));
    const titled = new Set(found.filter((card) => hasAll(folded(card.title))));
    return [...titled, ...found.filter((card) => !titled.has(card))];
  }
}
