// Where each card stands.
//
// Each branch has a band of its own, and knows only where its children stand in that. So a change
// measures only the cards above it again, and drawing visits only the branches that can be seen.

import { measure } from "./measure.js";

/** @import {Card, Id, Point, Rect} from "./types.js" */
/** @import {Model} from "./model.js" */

/** @typedef {1 | -1} Side To the right of its main node, or to the left. */

/**
 * @typedef {object} Fan The children that are on one side of a card.
 * @property {Side} side
 * @property {{id: Id, drop: number}[]} children Each with how far its middle is below the card's.
 * @property {number} gap From the card to them.
 * @property {number} reach From the card to the far end of their branches.
 * @property {number} height
 */

/** @typedef {{depth: number, width: number, height: number, band: number, fans: Fan[]}} Box */
/** @typedef {{card: Card, rect: Rect, depth: number, side: Side, from: Point | null}} Placed `from` is where its line starts. */

const TREE_GAP = 70;
/** A map with no more nodes opens as it was saved. A larger one opens with about half as many. */
const SMALL_MAP = 140;
/** With more main nodes, keeping their arrangement would take too long. */
const MOST_ARRANGED = 400;

/**
 * @param {Rect} one
 * @param {Rect} other
 */
export function overlap(one, other) {
  return (
    one.x < other.x + other.width &&
    other.x < one.x + one.width &&
    one.y < other.y + other.height &&
    other.y < one.y + one.height
  );
}

/**
 * @param {Rect} rect
 * @returns {Point}
 */
export function middle({ x, y, width, height }) {
  return { x: x + width / 2, y: y + height / 2 };
}

export class Layout {
  /** @type {Set<Id>} */
  #folded = new Set();
  /** @type {Map<Id, Box>} */
  #boxes = new Map();
  /**
   * A branch keeps its side, so that a new sibling does not throw it over to the other.
   * @type {Map<Id, Side>}
   */
  #sides = new Map();
  /**
   * The middle of each top.
   * @type {Map<Id, Point> | null}
   */
  #origins = null;
  /**
   * The only branch that is shown.
   * @type {Id | null}
   */
  focus = null;

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    model.ontouch = (id) => this.#boxes.delete(id);
  }

  get tops() {
    return this.focus && this.model.cards.has(this.focus) ? [this.focus] : this.model.childrenOf(null);
  }

  /** To be called after any change of the model. */
  refresh() {
    this.#origins = null;
  }

  /** @param {Id} id */
  isFolded(id) {
    return this.#folded.has(id);
  }

  /**
   * @param {Id} id
   * @param {boolean} isFolded
   */
  fold(id, isFolded) {
    if (this.#folded.has(id) === isFolded) return;
    if (isFolded) this.#folded.add(id);
    else this.#folded.delete(id);
    for (const card of this.model.lineage(id)) this.#boxes.delete(card.id);
    this.refresh();
  }

  unfoldAll() {
    this.#folded.clear();
    this.#boxes.clear();
    this.refresh();
  }

  /** Folds as the app does and, in a large map, all but the first levels. */
  foldToOpen() {
    this.unfoldAll();
    const { model } = this;
    let room = model.cards.size <= SMALL_MAP ? Number.POSITIVE_INFINITY : SMALL_MAP / 2;
    for (let row = model.mains; row.length > 0; row = row.flatMap((id) => model.childrenOf(id))) {
      const open = row.filter((id) => !model.card(id)?.is_folded);
      room -= open.reduce((sum, id) => sum + model.childrenOf(id).length, 0);
      const isOnlyMain = row === model.mains && row.length === 1;
      const isFolded = (/** @type {Id} */ id) => !isOnlyMain && (room < 0 || model.card(id)?.is_folded);
      for (const id of row) if (isFolded(id) && model.card(id)?.children.length) this.#folded.add(id);
    }
  }

  /**
   * Unfolds the way to a card, and leaves a focus that hides it.
   * @param {Id} id
   */
  reveal(id) {
    if (this.focus && !this.model.isWithin(id, this.focus)) this.focus = null;
    for (const card of this.model.lineage(id).slice(1)) this.fold(card.id, false);
    this.refresh();
  }

  /**
   * The card itself if it is shown, or else the folded one that hides it.
   * @param {Id} id
   */
  nearestShown(id) {
    const way = this.#way(id);
    return (way.find((card) => this.#folded.has(card.id)) ?? way.at(-1))?.id;
  }

  /**
   * Takes the height that a card has turned out to have on the page.
   * @param {Id} id
   * @param {number} height
   */
  correct(id, height) {
    const box = this.#boxes.get(id);
    if (!box) return;
    for (const card of this.model.lineage(id).slice(1)) this.#boxes.delete(card.id);
    this.#boxes.set(id, { ...box, height, band: Math.max(height, ...box.fans.map((fan) => fan.height)) });
    this.refresh();
  }

  /**
   * From its top down to a card. It is empty for one outside the focus.
   * @param {Id} id
   */
  #way(id) {
    const [way, tops] = [this.model.lineage(id).reverse(), this.tops];
    const start = way.findIndex((card) => tops.includes(card.id));
    return start < 0 ? [] : way.slice(start);
  }

  /**
   * @param {Id} id
   * @param {number} depth
   * @returns {Box}
   */
  #box(id, depth) {
    const known = this.#boxes.get(id);
    if (known?.depth === depth) return known;
    const { width, height } = measure(/** @type {Card} */ (this.model.card(id)), depth, this.model.progress(id));
    const children = this.#folded.has(id) ? [] : this.model.childrenOf(id);
    if (depth === 0) this.#takeSides(children);
    const on = (/** @type {Side} */ side) =>
      children.filter((child) => (depth === 0 ? this.#sides.get(child) : 1) === side);
    const fans = children.length === 0 ? [] : [this.#fan(on(1), 1, depth), this.#fan(on(-1), -1, depth)];
    const box = { depth, width, height, fans, band: Math.max(height, ...fans.map((fan) => fan.height)) };
    this.#boxes.set(id, box);
    return box;
  }

  /** @param {Id[]} children */
  #takeSides(children) {
    const isLeft = (/** @type {Id} */ id) => this.model.card(id)?.is_left;
    const isFirstTime = children.every((id) => !this.#sides.has(id));
    const isLopsided = children.length > 7 && new Set(children.map(isLeft)).size === 1;
    /** @type {Side} */
    let side = 1;
    for (const [index, id] of children.entries()) {
      if (isFirstTime) side = (isLopsided ? index >= children.length / 2 : isLeft(id)) ? -1 : 1;
      side = this.#sides.get(id) ?? side;
      this.#sides.set(id, side);
    }
  }

  /**
   * Has a child of a top stand beside a sibling.
   * @param {Id} id
   * @param {Side} side
   */
  setSide(id, side) {
    this.#sides.set(id, side);
  }

  /**
   * @param {Id[]} ids
   * @param {Side} side
   * @param {number} depth That of their parent.
   * @returns {Fan}
   */
  #fan(ids, side, depth) {
    const between = depth === 0 ? 18 : 8;
    let [height, reach] = [-between, 0];
    const children = ids.map((id) => {
      const box = this.#box(id, depth + 1);
      height += between + box.band;
      reach = Math.max(reach, box.width + (box.fans[0]?.reach ?? 0));
      return { id, drop: height - box.band / 2 };
    });
    for (const child of children) child.drop -= height / 2;
    // A tall fan needs more room to curve in.
    const gap = (depth === 0 ? 64 : 40) + Math.min(Math.floor(height / 400) * 24, 120);
    return { side, children, gap, reach: ids.length > 0 ? gap + reach : 0, height: Math.max(height, 0) };
  }

  /**
   * All of a top's branch, around its middle.
   * @param {Id} top
   * @returns {Rect}
   */
  #extent(top) {
    const {
      width,
      band,
      fans: [right, left],
    } = this.#box(top, 0);
    const x = -width / 2 - (left?.reach ?? 0);
    return { x, y: -band / 2, width: width / 2 + (right?.reach ?? 0) - x, height: band };
  }

  /** Main nodes stand where their author put them, and give way downward. With no positions, they fill columns. */
  #arrange() {
    if (this.#origins) return this.#origins;
    const trees = this.tops.map((id) => ({ id, extent: this.#extent(id), wish: this.model.card(id)?.position }));
    const isFreeForm =
      trees.length >= 3 && trees.length <= MOST_ARRANGED && new Set(trees.map(({ wish }) => String(wish))).size > 2;
    const area = trees.reduce((sum, { extent }) => sum + (extent.width + TREE_GAP) * (extent.height + TREE_GAP), 0);
    const origins = new Map();
    /** @type {Rect[]} */
    const taken = [];
    let [x, y, columnWidth] = [0, 0, 0];
    for (const { id, extent, wish } of isFreeForm
      ? trees.toSorted((a, b) => (a.wish?.[1] ?? 1e9) - (b.wish?.[1] ?? 1e9))
      : trees) {
      if (!isFreeForm && y > Math.max(Math.sqrt(area), 900)) [x, y, columnWidth] = [x + columnWidth, 0, 0];
      const rect = isFreeForm
        ? { ...extent, x: (wish?.[0] ?? 0) + extent.x, y: (wish?.[1] ?? y) + extent.y }
        : { ...extent, x, y };
      const inTheWay = () => (isFreeForm ? taken.find((other) => overlap(other, rect)) : undefined);
      for (let other = inTheWay(); other; other = inTheWay()) rect.y = other.y + other.height + 24;
      taken.push(rect);
      origins.set(id, { x: rect.x - extent.x, y: rect.y - extent.y });
      y = Math.max(isFreeForm ? y : 0, rect.y + rect.height + TREE_GAP);
      columnWidth = Math.max(columnWidth, rect.width + TREE_GAP);
    }
    this.#origins = origins;
    return origins;
  }

  /** @returns {Rect} */
  bounds() {
    let [left, top, right, bottom] = [1e9, 1e9, -1e9, -1e9];
    for (const [id, origin] of this.#arrange()) {
      const { x, y, width, height } = this.#extent(id);
      [left, right] = [Math.min(left, origin.x + x), Math.max(right, origin.x + x + width)];
      [top, bottom] = [Math.min(top, origin.y + y), Math.max(bottom, origin.y + y + height)];
    }
    return left > right
      ? { x: 0, y: 0, width: 1, height: 1 }
      : { x: left, y: top, width: right - left, height: bottom - top };
  }

  /**
   * @param {Id} id
   * @param {Point} origin
   * @returns {Placed}
   */
  #placeTop(id, origin) {
    const { width, height } = this.#box(id, 0);
    const rect = { x: origin.x - width / 2, y: origin.y - height / 2, width, height };
    return { card: /** @type {Card} */ (this.model.card(id)), rect, depth: 0, side: 1, from: null };
  }

  /**
   * @param {Placed} parent
   * @param {Fan} fan
   * @param {Fan["children"][number]} child
   * @returns {Placed}
   */
  #placeChild(parent, fan, { id, drop }) {
    const { width, height } = this.#box(id, parent.depth + 1);
    const side = parent.depth === 0 ? fan.side : parent.side;
    const from = { x: parent.rect.x + (side === 1 ? parent.rect.width : 0), y: middle(parent.rect).y };
    const rect = {
      x: from.x + side * fan.gap - (side === 1 ? 0 : width),
      y: from.y + drop - height / 2,
      width,
      height,
    };
    return { card: /** @type {Card} */ (this.model.card(id)), rect, depth: parent.depth + 1, side, from };
  }

  /**
   * Nothing for a card that is not shown.
   * @param {Id | null | undefined} id
   */
  place(id) {
    const [top, ...below] = id ? this.#way(id) : [];
    const origin = top && this.#arrange().get(top.id);
    let placed = origin && this.#placeTop(top.id, origin);
    for (const card of below) {
      if (!placed) break;
      const fan = this.#box(placed.card.id, placed.depth).fans.find((own) =>
        own.children.some((child) => child.id === card.id),
      );
      const child = fan?.children.find((own) => own.id === card.id);
      placed = fan && child && this.#placeChild(placed, fan, child);
    }
    return placed;
  }

  /**
   * The cards that are in a region, or whose line crosses it, in document order.
   * @param {Rect} region
   */
  within(region) {
    /** @type {Placed[]} */
    const found = [];
    const [top, bottom] = [region.y, region.y + region.height];
    const visit = (/** @type {Placed} */ placed) => {
      const centre = middle(placed.rect).y;
      for (const fan of this.#box(placed.card.id, placed.depth).fans) {
        const edge =
          placed.rect.x + ((placed.depth === 0 ? fan.side : placed.side) === 1 ? placed.rect.width : -fan.reach);
        if (edge > region.x + region.width || edge + fan.reach < region.x) continue;
        for (const child of fan.children) {
          const [y, half] = [centre + child.drop, this.#box(child.id, placed.depth + 1).band / 2];
          if (Math.min(centre, y - half) > bottom || Math.max(centre, y + half) < top) continue;
          const own = this.#placeChild(placed, fan, child);
          found.push(own);
          if (y - half <= bottom && y + half >= top) visit(own);
        }
      }
    };
    for (const [id, origin] of this.#arrange()) {
      const placed = this.#placeTop(id, origin);
      found.push(placed);
      visit(placed);
    }
    return found;
  }
}
