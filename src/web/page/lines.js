// What is painted behind the cards: branches, connections and, from afar, the cards themselves.

import { middle } from "./layout.js";
import { level } from "./measure.js";

/** @import {Link, Point, Rect} from "./types.js" */
/** @import {Placed} from "./layout.js" */
/** @typedef {{link: Link, from: Point, bend: Point, to: Point, label: Point}} Arc */

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Placed[]} cards
 * @param {(placed: Placed) => string} colourOf
 * @param {number} scale
 */
export function paintBranches(context, cards, colourOf, scale) {
  /** @type {Map<string, {colour: string, width: number, path: Path2D}>} */
  const strokes = new Map();
  for (const placed of cards) {
    const { from, rect, side, depth } = placed;
    if (!from) continue;
    const [colour, width] = [colourOf(placed), depth === 1 ? 3 : 1.8];
    const stroke = strokes.get(colour + width) ?? { colour, width, path: new Path2D() };
    strokes.set(colour + width, stroke);
    const to = { x: rect.x + (side === 1 ? 0 : rect.width), y: middle(rect).y };
    const half = (from.x + to.x) / 2;
    stroke.path.moveTo(from.x, from.y);
    stroke.path.bezierCurveTo(half, from.y, half, to.y, to.x, to.y);
  }
  for (const { colour, width, path } of strokes.values()) {
    context.strokeStyle = colour;
    context.lineWidth = Math.max(width, 0.8 / scale);
    context.stroke(path);
  }
}

/**
 * Cards that are too small to read are bars, and the first levels have their titles at a size that can be read.
 * @param {CanvasRenderingContext2D} context
 * @param {Placed[]} cards
 * @param {(placed: Placed) => string} colourOf
 * @param {{scale: number, ink: string, ground: string}} view
 */
export function paintFromAfar(context, cards, colourOf, { scale, ink, ground }) {
  context.globalAlpha = 0.55;
  for (const placed of cards) {
    const { x, y, width, height } = placed.rect;
    context.fillStyle = colourOf(placed);
    context.fillRect(x, y, width, Math.max(height, 1 / scale));
  }
  Object.assign(context, {
    globalAlpha: 1,
    fillStyle: ink,
    strokeStyle: ground,
    lineWidth: 4,
    lineJoin: "round",
    textBaseline: "middle",
  });
  /** @type {Point[]} */
  const titled = [];
  for (const { card, rect, depth, side } of cards.filter((own) => own.depth < 3).sort((a, b) => a.depth - b.depth)) {
    const at = middle(rect);
    if (titled.some((other) => Math.abs(other.y - at.y) * scale < 17 && Math.abs(other.x - at.x) * scale < 220))
      continue;
    titled.push(at);
    context.save();
    context.translate(at.x, at.y);
    context.scale(1 / scale, 1 / scale);
    context.font = `${level(depth).weight} ${depth === 0 ? 15 : 12}px system-ui, sans-serif`;
    context.textAlign = depth === 0 ? "center" : side === 1 ? "left" : "right";
    context.strokeText(card.title.slice(0, 36), 0, 0);
    context.fillText(card.title.slice(0, 36), 0, 0);
    context.restore();
  }
}

/**
 * Where the line from a card's middle towards a point leaves the card.
 * @param {Rect} rect
 * @param {Point} towards
 */
function edge(rect, towards) {
  const { x, y } = middle(rect);
  const [across, down] = [towards.x - x, towards.y - y];
  const share = Math.min((rect.width / 2 + 4) / Math.abs(across), (rect.height / 2 + 4) / Math.abs(down), 1);
  return { x: x + across * share, y: y + down * share };
}

/**
 * @param {Link} link
 * @param {Placed} start
 * @param {Placed} end
 * @returns {Arc}
 */
export function arc(link, start, end) {
  const [one, other] = [middle(start.rect), middle(end.rect)];
  const length = Math.hypot(other.x - one.x, other.y - one.y) || 1;
  // Between cards that are one above the other, it swings out past both, away from their main node.
  const isUpright = Math.abs(other.x - one.x) < (start.rect.width + end.rect.width) / 2;
  const swing = isUpright
    ? Math.max(start.rect.width, end.rect.width) + 70 + Math.min(length / 6, 160)
    : Math.min(length / 4, 160);
  const normal = isUpright ? { x: start.side, y: 0 } : { x: (other.y - one.y) / length, y: (one.x - other.x) / length };
  const bend = { x: (one.x + other.x) / 2 + normal.x * swing, y: (one.y + other.y) / 2 + normal.y * swing };
  const [from, to] = [edge(start.rect, bend), edge(end.rect, bend)];
  return { link, from, bend, to, label: { x: (from.x + 2 * bend.x + to.x) / 4, y: (from.y + 2 * bend.y + to.y) / 4 } };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Arc} arc
 * @param {string} colour
 * @param {number} scale
 */
export function paintArc(context, { link, from, bend, to }, colour, scale) {
  Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: Math.max(1.6, 0.7 / scale) });
  // Dashes over a long way cost more than all else.
  context.setLineDash(scale > 0.3 && Math.hypot(to.x - from.x, to.y - from.y) < 4000 ? [6, 5] : []);
  context.beginPath();
  context.moveTo(from.x, from.y);
  context.quadraticCurveTo(bend.x, bend.y, to.x, to.y);
  context.stroke();
  context.setLineDash([]);
  for (const tip of [link.direction.startsWith("<") && from, link.direction.endsWith(">") && to]) {
    if (!tip) continue;
    const angle = Math.atan2(bend.y - tip.y, bend.x - tip.x);
    context.beginPath();
    context.moveTo(tip.x, tip.y);
    for (const turn of [-0.42, 0.42])
      context.lineTo(tip.x + 11 * Math.cos(angle + turn), tip.y + 11 * Math.sin(angle + turn));
    context.fill();
  }
}
