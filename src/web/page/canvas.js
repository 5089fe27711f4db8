// The map on the screen.
//
// Only the part around the window is drawn. Panning within that moves one layer and draws nothing.

import { Camera } from "./camera.js";
import { dress } from "./card.js";
import { ACCENT, colourOf, contrast, inkOn } from "./colours.js";
import { fill, h } from "./dom.js";
import { Layout, middle, overlap } from "./layout.js";
import { arc, paintArc, paintBranches, paintFromAfar } from "./lines.js";
import { Model } from "./model.js";

/** @import {Card, Id, Link, Rect, Update} from "./types.js" */
/** @import {Placed} from "./layout.js" */

/** The share of the window that is drawn beyond each of its edges. */
const BORDER = 0.35;
/** Below this scale, cards have no elements. */
const AFAR = 0.3;
const READABLE = 0.72;
const FRESH_MS = 4000;
const DARK = matchMedia("(prefers-color-scheme: dark)");

/** It has the events `select` and `draw`. */
export class Canvas extends EventTarget {
  model = new Model();
  layout = new Layout(this.model);
  camera = new Camera(() => this.#schedule());
  /** @type {Id | null} */
  selected = null;
  /**
   * How each card differs from another version.
   * @type {Map<Id, string>}
   */
  marks = new Map();
  /** @type {(link: Link) => void} */
  onlabel = () => {};

  #paper = h("canvas", { "aria-hidden": "true" });
  #labels = h("div");
  tree = h("div", { role: "tree", id: "tree", "aria-label": "Mind map" });
  world = h("div", { class: "world" }, this.#paper, this.#labels, this.tree);
  element = h("div", { class: "canvas" }, this.world);

  /** @type {Map<Id, {element: HTMLElement, card?: Card, appearance?: string, place?: string}>} */
  #shown = new Map();
  /** @type {Map<Id, {author: string}>} */
  #fresh = new Map();
  /** @type {{region: Rect, scale: number, cards: Placed[]} | null} */
  #drawn = null;
  #isDirty = true;
  #frame = 0;
  #hasOpened = false;
  #resizing = new ResizeObserver(() => this.#resized());
  #onscheme = () => this.redraw();

  /** @param {(name: string) => string} imageAddress */
  constructor(imageAddress) {
    super();
    this.imageAddress = imageAddress;
    this.#resizing.observe(this.element);
    DARK.addEventListener("change", this.#onscheme);
  }

  close() {
    this.#resizing.disconnect();
    DARK.removeEventListener("change", this.#onscheme);
  }

  /**
   * Gives the IDs of the cards that have changed. The first update opens the map.
   * @param {Update} update
   * @param {() => void} also What else is to be done to the model.
   */
  take(update, also = () => {}) {
    /** @type {Id[]} */
    let changed = [];
    const way = this.model.lineage(this.selected);
    const isFirst = this.model.cards.size === 0;
    this.steadily(() => {
      changed = this.model.take(update);
      also();
    });
    if (isFirst) {
      this.layout.foldToOpen();
      this.#hasOpened = false;
    }
    if (this.selected && !this.model.card(this.selected))
      this.select(way.find((card) => this.model.card(card.id))?.id ?? null, false);
    return changed;
  }

  /**
   * Makes a change, and keeps a card where it is in the window: this one, the selected one, or the one in the middle.
   * @param {() => void} change
   * @param {Id | null} [anchor]
   */
  steadily(change, anchor) {
    const view = this.camera.view();
    const centre = middle(view);
    const distance = (/** @type {Placed} */ { rect }) =>
      Math.hypot(middle(rect).x - centre.x, middle(rect).y - centre.y);
    const nearest = (this.#drawn?.cards ?? [])
      .filter(({ rect }) => overlap(rect, view))
      .sort((a, b) => distance(a) - distance(b));
    const ids = [anchor, this.selected, ...nearest.slice(0, 6).map(({ card }) => card.id)];
    const anchors = ids.flatMap((id) => this.layout.place(id) ?? []).filter(({ rect }) => overlap(rect, view));
    change();
    this.layout.refresh();
    for (const old of anchors) {
      const now = this.layout.place(old.card.id);
      if (!now || now.card.parent !== old.card.parent) continue;
      const shift = (/** @type {Placed} */ { rect, side }) => rect.x + (side === 1 ? 0 : rect.width);
      this.camera.pan(
        (shift(old) - shift(now)) * this.camera.scale,
        (middle(old.rect).y - middle(now.rect).y) * this.camera.scale,
      );
      break;
    }
    this.redraw();
  }

  /**
   * @param {Id | null} id
   * @param {boolean} shows Whether to unfold and pan until it can be seen.
   */
  select(id, shows = true) {
    this.selected = id;
    if (id && shows) this.show(id);
    this.redraw();
    this.dispatchEvent(new Event("select"));
  }

  /**
   * Brings a card into view at a size that can be read.
   * @param {Id} id
   */
  show(id) {
    this.#measure();
    if (!this.layout.place(id)) this.steadily(() => this.layout.reveal(id));
    const rect = this.layout.place(id)?.rect;
    if (!rect || !this.#hasOpened) return;
    const isNear = overlap(rect, this.camera.view(0.15)) && this.camera.scale >= AFAR;
    if (this.camera.scale < AFAR) this.camera.scale = 1;
    if (isNear) this.camera.bring(rect);
    else this.camera.centre(middle(rect));
  }

  /** @param {Id} id */
  toggleFold(id) {
    if (this.model.card(id)?.children.length) this.steadily(() => this.layout.fold(id, !this.layout.isFolded(id)), id);
    if (this.selected && !this.layout.place(this.selected)) this.select(id, false);
  }

  /** @param {Id | null} id The only branch to show, or null for all of the map. */
  focusOn(id) {
    this.layout.focus = id;
    if (id) this.layout.fold(id, false);
    this.layout.refresh();
    this.#open();
    this.dispatchEvent(new Event("select"));
  }

  fit() {
    this.camera.fit(this.layout.bounds());
    this.redraw();
  }

  /**
   * Marks a card with its author for a moment, or the folded one that hides it.
   * @param {Id} id
   * @param {string} author
   */
  flash(id, author) {
    const [shown, mark] = [this.layout.nearestShown(id), { author }];
    if (!shown) return;
    this.#fresh.set(shown, mark);
    setTimeout(() => this.#fresh.get(shown) === mark && this.#fresh.delete(shown) && this.redraw(), FRESH_MS);
    this.redraw();
  }

  /** @param {import("./types.js").Point} point In the map. */
  cardAt(point) {
    const reach = 4 / this.camera.scale;
    const around = { x: point.x - reach, y: point.y - reach, width: 2 * reach, height: 2 * reach };
    return this.#drawn?.cards.findLast(({ rect }) => overlap(rect, around));
  }

  redraw() {
    this.#isDirty = true;
    this.#schedule();
  }

  #schedule() {
    this.#frame ||= requestAnimationFrame(() => this.#paint());
  }

  /** The side panel must not cover the card that it has opened for. */
  #resized() {
    const rect = this.layout.place(this.selected)?.rect;
    const wasSeen = rect && this.#hasOpened && overlap(rect, this.camera.view());
    if (this.#measure() && wasSeen) this.camera.bring(rect);
    this.redraw();
  }

  #measure() {
    const { clientWidth, clientHeight } = this.element;
    if (clientWidth > 0) Object.assign(this.camera, { width: clientWidth, height: clientHeight });
    return clientWidth > 0;
  }

  /** All of the map if that can be read, and otherwise its middle or the selected card. */
  #open() {
    const bounds = this.layout.bounds();
    this.camera.fit(bounds);
    if (this.camera.scale < READABLE) {
      this.camera.scale = READABLE + 0.1;
      const largest = this.layout.tops
        .slice(0, 50)
        .toSorted((a, b) => this.model.childrenOf(b).length - this.model.childrenOf(a).length)[0];
      this.camera.centre(middle((this.layout.place(this.selected) ?? this.layout.place(largest))?.rect ?? bounds));
    }
    this.#hasOpened = true;
    this.redraw();
  }

  #paint() {
    const { camera } = this;
    if (this.#isDirty && !this.#measure()) {
      this.#frame = 0;
      return;
    }
    if (!this.#hasOpened) this.#open();
    const [view, drawn] = [camera.view(), this.#drawn];
    const isCovered =
      drawn &&
      view.x >= drawn.region.x &&
      view.y >= drawn.region.y &&
      view.x + view.width <= drawn.region.x + drawn.region.width &&
      view.y + view.height <= drawn.region.y + drawn.region.height;
    if (this.#isDirty || !isCovered || drawn.scale !== camera.scale) {
      this.#draw();
      if (this.#correctHeights()) this.#draw();
      this.dispatchEvent(new Event("draw"));
    }
    this.world.style.transform = `translate(${Math.round(camera.x)}px, ${Math.round(camera.y)}px) scale(${camera.scale})`;
    this.#isDirty = false;
    this.#frame = 0;
  }

  get #ground() {
    return this.model.background ?? (DARK.matches ? "#16181d" : "#fbfbfc");
  }

  /** @param {Placed} placed */
  #colourOf = ({ card }) => {
    const way = card.colour ? [card] : this.model.lineage(card.id);
    const own = way.find((above) => above.colour)?.colour;
    const branch = way.at(-2);
    return own && contrast(own, this.#ground) > 1.2 ? own : branch ? colourOf(branch.id) : ACCENT;
  };

  #draw() {
    const { scale } = this.camera;
    const [region, ground] = [this.camera.view(BORDER), this.#ground];
    const cards = this.layout.within(region);
    this.#drawn = { region, scale, cards };
    this.element.style.setProperty("--ground", ground);
    this.element.style.color = inkOn(ground);
    const context = this.#clearPaper(region, scale);
    paintBranches(context, cards, this.#colourOf, scale);
    const arcs = [...this.model.links.values()].flatMap((link) => {
      const [start, end] = [link.start, link.end].map((id) => this.layout.place(this.layout.nearestShown(id)));
      return start && end && start.card !== end.card ? arc(link, start, end) : [];
    });
    for (const own of arcs)
      paintArc(
        context,
        own,
        own.link.colour && contrast(own.link.colour, ground) > 1.8 ? own.link.colour : "#858b98",
        scale,
      );
    const inRegion = cards.filter(({ rect }) => overlap(rect, region));
    if (scale < AFAR) paintFromAfar(context, inRegion, this.#colourOf, { scale, ink: inkOn(ground), ground });
    this.#drawLabels(
      scale < AFAR
        ? []
        : arcs.filter(({ link, label }) => link.label && overlap({ ...label, width: 1, height: 1 }, region)),
    );
    const selected = this.layout.place(this.selected);
    const hasElement = (/** @type {Placed} */ { card }) =>
      card.id !== this.selected && (scale >= AFAR || this.#fresh.has(card.id));
    const elements = inRegion.filter(hasElement);
    const place = inRegion.findIndex(({ card }) => card.id === this.selected);
    this.#drawCards(selected ? elements.toSpliced(place < 0 ? elements.length : place, 0, selected) : elements);
  }

  /**
   * @param {Rect} region
   * @param {number} scale
   */
  #clearPaper({ x, y, width, height }, scale) {
    const [paper, density] = [this.#paper, scale * Math.min(devicePixelRatio, 2)];
    const [across, down] = [Math.round(width * density), Math.round(height * density)];
    if (paper.width !== across || paper.height !== down) Object.assign(paper, { width: across, height: down });
    paper.style.transform = `translate(${x}px, ${y}px) scale(${1 / density})`;
    const context = /** @type {CanvasRenderingContext2D} */ (paper.getContext("2d"));
    context.reset();
    context.setTransform(density, 0, 0, density, -x * density, -y * density);
    return context;
  }

  /** @param {import("./lines.js").Arc[]} arcs */
  #drawLabels(arcs) {
    const labels = arcs.map(({ link, label }) => {
      const element = h("bdi", { class: "label", onclick: () => this.onlabel(link) }, link.label);
      Object.assign(element.style, { left: `${label.x}px`, top: `${label.y}px` });
      return element;
    });
    fill(this.#labels, labels);
  }

  /**
   * An element is changed only if its card, its appearance or its place has.
   * @param {Placed[]} cards
   */
  #drawCards(cards) {
    const old = this.#shown;
    this.#shown = new Map(
      cards.map(({ card: { id } }) => [
        id,
        old.get(id) ?? { element: h("div", { role: "treeitem", id: `node-${id}`, "data-id": id }) },
      ]),
    );
    for (const [id, { element }] of old) if (!this.#shown.has(id)) element.remove();
    let next = this.tree.firstElementChild;
    for (const placed of cards) {
      const { card, rect } = placed;
      const shown = this.#shown.get(card.id);
      if (!shown) continue;
      const appearance = this.#appearance(placed);
      const [looks, place] = [JSON.stringify(appearance), `${rect.x} ${rect.y} ${rect.width}`];
      if (shown.card !== card || shown.appearance !== looks) {
        dress(shown.element, card, appearance);
        this.#unmeasured.push(placed);
      }
      if (shown.place !== place)
        Object.assign(shown.element.style, { left: `${rect.x}px`, top: `${rect.y}px`, width: `${rect.width}px` });
      Object.assign(shown, { card, appearance: looks, place });
      if (shown.element === next) next = next.nextElementSibling;
      else this.tree.insertBefore(shown.element, next);
    }
  }

  /**
   * @param {Placed} placed
   * @returns {import("./card.js").Appearance}
   */
  #appearance(placed) {
    const { card, depth, side } = placed;
    return {
      depth,
      side,
      colour: this.#colourOf(placed),
      ground: this.#ground,
      progress: this.model.progress(card.id),
      isFolded: this.layout.isFolded(card.id) && card.children.length > 0,
      isOverdue: this.model.isOverdue(card),
      isSelected: card.id === this.selected,
      mark: this.marks.get(card.id),
      author: this.#fresh.get(card.id)?.author,
      image: card.image ? this.imageAddress(card.image) : undefined,
    };
  }

  /** @type {Placed[]} */
  #unmeasured = [];

  /** The browser may break a long title otherwise than was reckoned. It says whether any card has moved for that. */
  #correctHeights() {
    const mayWrap = this.#unmeasured.splice(0).filter(({ rect }) => rect.width > 280);
    const heights = mayWrap.map(({ card, rect }) => ({
      id: card.id,
      reckoned: rect.height,
      real: this.#shown.get(card.id)?.element.offsetHeight ?? 0,
    }));
    const wrong = heights.filter(({ reckoned, real }) => real > 0 && Math.abs(real - reckoned) > 6);
    if (wrong.length > 0) {
      this.steadily(() => {
        for (const { id, real } of wrong) this.layout.correct(id, real);
      });
    }
    return wrong.length > 0;
  }
}
