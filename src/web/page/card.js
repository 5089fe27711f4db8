// The element of one card.

import { colourOf, inkOn } from "./colours.js";
import { fill, h } from "./dom.js";
import { chips } from "./measure.js";

/** @param {string} src */
function picture(src) {
  const image = h("img", { src, alt: "attachment", draggable: "false" });
  image.addEventListener("error", () => image.replaceWith(h("div", { class: "missing" }, "The image is missing")));
  return image;
}

/** @import {Card, Progress} from "./types.js" */

/**
 * @typedef {object} Appearance All that a card's element depends on but the card and its place.
 * @property {number} depth
 * @property {number} side
 * @property {string} colour
 * @property {string} ground
 * @property {Progress} progress
 * @property {boolean} isFolded
 * @property {boolean} isOverdue
 * @property {boolean} isSelected
 * @property {string | undefined} mark How it differs from another version.
 * @property {string | undefined} author Who has just changed it.
 * @property {string | undefined} image Its address.
 */

/** @param {import("./measure.js").Chip} chip */
function chipElement({ text, colour, kind }) {
  const element = h("bdi", { class: `chip ${kind ?? ""}` }, text);
  const ground = kind === "assignee" ? colourOf(text.slice(1)) : colour;
  if (ground) Object.assign(element.style, { background: ground, color: inkOn(ground) });
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {Card} card
 * @param {Appearance} appearance
 */
export function dress(element, card, appearance) {
  const { depth, side, colour, ground, progress, isFolded, isOverdue, isSelected, mark, author, image } = appearance;
  const hasChildren = card.children.length > 0;
  const states = [card.task, isOverdue && "overdue", card.waits_for.length > 0 && "blocked", mark].filter(Boolean);
  element.className = [
    "card",
    `level-${Math.min(depth, 2)}`,
    side < 0 && "left",
    card.fill && "filled",
    author && "fresh",
    ...states,
  ]
    .filter(Boolean)
    .join(" ");
  element.ariaLevel = String(depth + 1);
  element.ariaSelected = String(isSelected);
  element.ariaExpanded = hasChildren ? String(!isFolded) : null;
  element.ariaLabel = card.title || "untitled";
  element.ariaDescription = [...states, ...chips(card, progress).map((chip) => chip.text), card.note && "has a note"]
    .filter(Boolean)
    .join(", ");
  element.style.setProperty("--branch", colour);
  element.style.setProperty("--fill", card.fill);
  element.style.setProperty("--author", author ? colourOf(author) : null);
  element.style.color = inkOn(card.fill ?? ground, card.ink);
  const own = chips(card, progress);
  // An image that is made again would blink.
  const oldImage = [...element.getElementsByTagName("img")].find((old) => old.getAttribute("src") === image);
  fill(element, [
    image && (oldImage ?? picture(image)),
    h(
      "div",
      { class: "line" },
      card.task && h("span", { class: "box", "data-part": "task", title: card.task }),
      h("span", { class: "title", dir: "auto" }, card.title),
      (card.note || card.urls.length > 0) &&
        h("span", { class: "sign", title: (card.note || card.urls.join("\n")).slice(0, 600) }),
    ),
    own.length > 0 && h("div", { class: "chips" }, ...own.map(chipElement)),
    (hasChildren && depth > 0) || isFolded
      ? h(
          "span",
          { class: "fold", "data-part": "fold", "aria-hidden": "true" },
          isFolded ? String(card.children.length) : "–",
        )
      : null,
    isSelected && h("span", { class: "handle", "data-part": "handle", title: "Drag to another node to connect" }),
    (author || mark) && h("bdi", { class: "flag" }, author ?? mark),
  ]);
}
