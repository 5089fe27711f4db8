// How large a card is, worked out without putting it on the page. canvas.css has the same figures.

import { assignees, plainTags } from "./model.js";

/** @import {Card, Progress} from "./types.js" */
/** @typedef {{text: string, colour?: string, kind?: string}} Chip */

const FONT = getComputedStyle(document.documentElement).getPropertyValue("--font");
const LEVELS = [
  { size: 20, weight: 650, padding: [18, 11] },
  { size: 15, weight: 600, padding: [11, 6] },
  { size: 14, weight: 400, padding: [9, 4] },
];
const WIDEST_TITLE = 280;
const LINE_HEIGHT = 1.35;
const BORDER = 2;
const SIGN = 21;
const CHIP_ROW = 21;
const IMAGE = { width: 170, height: 124 };

const context = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** @param {number} depth */
export function level(depth) {
  return /** @type {typeof LEVELS[number]} */ (LEVELS[Math.min(depth, LEVELS.length - 1)]);
}

let currentFont = "";

/**
 * @param {string} words
 * @param {string} font
 */
function widthOf(words, font) {
  if (font !== currentFont) context.font = `${font} ${FONT}`;
  currentFont = font;
  return Math.ceil(context.measureText(words).width);
}

/**
 * How many rows pieces of these widths take.
 * @param {number[]} widths
 * @param {number} room
 */
function rows(widths, room) {
  let [count, used] = [1, 0];
  for (const width of widths) {
    const wraps = used > 0 && used + width > room + 4;
    count += Number(wraps) + Math.floor(width / (room + 4));
    used = (wraps ? 0 : used) + (width % (room + 4));
  }
  return count;
}

/**
 * @param {Card} card
 * @param {Progress} progress
 * @returns {Chip[]}
 */
export function chips(card, progress) {
  /** @type {Chip[]} */
  const all = assignees(card).map((name) => ({ text: `@${name}`, kind: "assignee" }));
  if (card.due) all.push({ text: card.due.replace("T", " "), kind: "due" });
  if (card.waits_for.length > 0) all.push({ text: "blocked", kind: "blocked" });
  if (!card.task && progress.total > 0) all.push({ text: `${progress.closed} of ${progress.total}`, kind: "progress" });
  return [...all, ...plainTags(card).map(({ name, colour }) => ({ text: name, colour }))];
}

/**
 * @param {Card} card
 * @param {number} depth
 * @param {Progress} progress
 */
export function measure(card, depth, progress) {
  const {
    size,
    weight,
    padding: [across = 0, down = 0],
  } = level(depth);
  const font = `${weight} ${size}px`;
  let [titleWidth, lines] = [28, 0];
  for (const line of card.title.split("\n")) {
    const width = widthOf(line, font) + 1;
    const words = () => line.split(/(?<=[\s\-\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])/u).map((word) => widthOf(word, font));
    lines += width > WIDEST_TITLE ? rows(words(), WIDEST_TITLE) : 1;
    titleWidth = Math.max(titleWidth, Math.min(width, WIDEST_TITLE));
  }
  const signs = SIGN * [card.task, card.note || card.urls.length > 0].filter(Boolean).length;
  const chipWidths = chips(card, progress).map((chip) => widthOf(chip.text, "500 11px") + 17);
  const chipsWidth = Math.min(
    chipWidths.reduce((sum, own) => sum + own, 0),
    WIDEST_TITLE,
  );
  const width = Math.max(titleWidth + signs, chipsWidth, card.image ? IMAGE.width : 0);
  const below = chipWidths.length > 0 ? rows(chipWidths, width) * CHIP_ROW : 0;
  const height = lines * Math.round(size * LINE_HEIGHT) + below + (card.image ? IMAGE.height : 0);
  return { width: width + 2 * (across + BORDER), height: height + 2 * (down + BORDER) };
}
