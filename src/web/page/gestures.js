// The mouse, the trackpad and fingers on a canvas.

import { h } from "./dom.js";
import { middle } from "./layout.js";

/** @import {Id, Point} from "./types.js" */
/** @import {Canvas} from "./canvas.js" */
/** @import {Editor} from "./editor.js" */
/** @import {Placed} from "./layout.js" */

/** How far a press has to move to be a drag. */
const SLACK = 5;

/**
 * @typedef {object} Press
 * @property {Point} start
 * @property {Id | undefined} id The card that it began on.
 * @property {string | undefined} part
 * @property {boolean} isDrag
 */

export class Gestures {
  /** @type {Map<number, Point>} */
  #pointers = new Map();
  /** @type {Press | null} */
  #press = null;
  #target = h("div", { class: "target", hidden: true });
  #ghost = h("bdi", { class: "ghost", hidden: true });

  /**
   * @param {Canvas} canvas
   * @param {Editor} editor
   */
  constructor(canvas, editor) {
    this.canvas = canvas;
    this.editor = editor;
    const { element } = canvas;
    canvas.world.append(this.#target, this.#ghost);
    element.addEventListener("pointerdown", (event) => this.#down(event));
    element.addEventListener("pointermove", (event) => this.#move(event));
    element.addEventListener("pointerup", (event) => this.#up(event));
    element.addEventListener("pointercancel", (event) => this.#end(event));
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("dblclick", (event) => {
      if (!editor.isTyping && canvas.cardAt(canvas.camera.toMap(this.#point(event)))) editor.retitle();
    });
    // A browser scrolls to what has the focus, and the camera would not know.
    element.addEventListener("scroll", () => element.scrollTo(0, 0));
  }

  /** @param {MouseEvent} event */
  #point({ clientX, clientY }) {
    const { left, top } = this.canvas.element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
    // A pinch on a trackpad arrives as the wheel with Ctrl.
    if (event.ctrlKey || event.metaKey)
      this.canvas.camera.zoom(2 ** (-Math.max(-50, Math.min(50, event.deltaY * unit)) / 140), this.#point(event));
    else this.canvas.camera.pan(-event.deltaX * unit, -event.deltaY * unit);
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.button > 1 || target.closest("textarea, button, .label")) return;
    event.preventDefault();
    const start = this.#point(event);
    this.#pointers.set(event.pointerId, start);
    this.canvas.element.setPointerCapture(event.pointerId);
    const id =
      target.closest("[data-id]")?.getAttribute("data-id") ??
      this.canvas.cardAt(this.canvas.camera.toMap(start))?.card.id;
    const part = target.closest("[data-part]")?.getAttribute("data-part") ?? undefined;
    this.#press = { start, id, part, isDrag: this.#pointers.size > 1 };
    // A finger pans from any card but the selected one.
    const pans =
      event.button === 1 || this.#pointers.size > 1 || (event.pointerType === "touch" && id !== this.canvas.selected);
    this.#carries = Boolean(id) && !pans && this.editor.mayEdit;
    this.editor.finishTyping();
  }

  #carries = false;

  get isPressed() {
    return this.#press !== null;
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const [last, press, point] = [this.#pointers.get(event.pointerId), this.#press, this.#point(event)];
    if (!last || !press) return;
    press.isDrag ||= Math.hypot(point.x - press.start.x, point.y - press.start.y) > SLACK;
    if (!press.isDrag) return;
    this.#pointers.set(event.pointerId, point);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other)
      this.canvas.camera.zoom(
        Math.hypot(point.x - other.x, point.y - other.y) / (Math.hypot(last.x - other.x, last.y - other.y) || 1),
        other,
      );
    else if (this.#carries) this.#showDrop(press, point);
    else this.canvas.camera.pan(point.x - last.x, point.y - last.y);
  }

  /**
   * Onto the middle of a card makes a child of it, and onto its upper or lower edge a sibling.
   * @param {Press} press
   * @param {Point} point In the map.
   * @returns {{placed: Placed, where: "on" | "above" | "below"} | undefined}
   */
  #dropAt({ id = "", part }, point) {
    const placed = this.canvas.cardAt(point);
    if (part === "handle") return placed && placed.card.id !== id ? { placed, where: "on" } : undefined;
    if (!placed || this.canvas.model.isWithin(placed.card.id, id)) return undefined;
    const offset = (point.y - middle(placed.rect).y) / placed.rect.height;
    return { placed, where: placed.depth === 0 || Math.abs(offset) < 0.25 ? "on" : offset < 0 ? "above" : "below" };
  }

  /**
   * @param {Press} press
   * @param {Point} point In the window.
   */
  #showDrop(press, point) {
    const { camera, model } = this.canvas;
    const push = (/** @type {number} */ at, /** @type {number} */ room) => (at < 24 ? 14 : at > room - 24 ? -14 : 0);
    camera.pan(push(point.x, camera.width), push(point.y, camera.height));
    const at = camera.toMap(point);
    const drop = this.#dropAt(press, at);
    this.#ghost.textContent = press.part === "handle" ? "Connect to…" : model.title(press.id ?? "");
    Object.assign(this.#ghost.style, { left: `${at.x + 12}px`, top: `${at.y + 12}px` });
    this.#ghost.hidden = false;
    this.#target.hidden = !drop;
    if (!drop) return;
    const { x, y, width, height } = drop.placed.rect;
    this.#target.className = `target ${drop.where}`;
    Object.assign(this.#target.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  }

  /** @param {PointerEvent} event */
  #up(event) {
    const [press, { canvas, editor }] = [this.#press, this];
    this.#end(event);
    if (!press) return;
    const { id, part, isDrag } = press;
    const drop = isDrag && this.#carries && this.#dropAt(press, canvas.camera.toMap(this.#point(event)));
    if (drop && id && part === "handle") editor.connect(id, drop.placed.card.id);
    else if (drop && id) editor.drop(id, drop.placed, drop.where);
    else if (!isDrag && id && part === "fold") canvas.toggleFold(id);
    else if (!isDrag && id && part === "task") editor.tick(id);
    else if (!isDrag) editor.choose(id ?? null);
    // On a phone, the focus would bring up the keyboard.
    if (event.pointerType !== "touch") editor.focus();
  }

  /** @param {PointerEvent} event */
  #end(event) {
    this.#pointers.delete(event.pointerId);
    if (this.#pointers.size === 0) this.#press = null;
    this.#target.hidden = true;
    this.#ghost.hidden = true;
  }
}
