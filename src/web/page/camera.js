// Which part of the map is seen, and how large.

import { middle } from "./layout.js";

/** @import {Point, Rect} from "./types.js" */

const [FARTHEST, NEAREST] = [0.002, 3];
/** It is more than the height of the zoom controls. */
const MARGIN = 56;

export class Camera {
  /** Where the map's origin is in the window. */
  x = 0;
  y = 0;
  scale = 1;
  /** The size of the window. */
  width = 0;
  height = 0;

  /** @param {() => void} onmove */
  constructor(onmove) {
    this.onmove = onmove;
  }

  /**
   * @param {Point} point In the window.
   * @returns {Point}
   */
  toMap({ x, y }) {
    return { x: (x - this.x) / this.scale, y: (y - this.y) / this.scale };
  }

  /**
   * The part of the map that is seen, with a border of this share of the window.
   * @param {number} border
   * @returns {Rect}
   */
  view(border = 0) {
    const corner = this.toMap({ x: -border * this.width, y: -border * this.height });
    const factor = (1 + 2 * border) / this.scale;
    return { ...corner, width: this.width * factor, height: this.height * factor };
  }

  /**
   * @param {number} across
   * @param {number} down
   */
  pan(across, down) {
    this.x += across;
    this.y += down;
    this.onmove();
  }

  /**
   * @param {number} factor
   * @param {Point} around The point of the window that stays.
   */
  zoom(factor, around = { x: this.width / 2, y: this.height / 2 }) {
    const fixed = this.toMap(around);
    this.scale = Math.min(Math.max(this.scale * factor, FARTHEST), NEAREST);
    this.pan(around.x - fixed.x * this.scale - this.x, around.y - fixed.y * this.scale - this.y);
  }

  /** @param {Point} point In the map. */
  centre({ x, y }) {
    this.pan(this.width / 2 - x * this.scale - this.x, this.height / 2 - y * this.scale - this.y);
  }

  /** @param {Rect} rect */
  scaleToFit({ width, height }) {
    return Math.max(Math.min((this.width - MARGIN) / width, (this.height - 2 * MARGIN) / height, 1.15), FARTHEST);
  }

  /** @param {Rect} rect */
  fit(rect) {
    this.scale = this.scaleToFit(rect);
    this.centre(middle(rect));
  }

  /**
   * Pans by as little as brings a card into view.
   * @param {Rect} rect
   */
  bring({ x, y, width, height }) {
    const shift = (/** @type {number} */ start, /** @type {number} */ length, /** @type {number} */ room) =>
      Math.max(MARGIN - start, Math.min(0, room - MARGIN - start - length));
    this.pan(
      shift(this.x + x * this.scale, width * this.scale, this.width),
      shift(this.y + y * this.scale, height * this.scale, this.height),
    );
  }
}
