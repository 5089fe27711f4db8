// What the page has to tell, in a corner: passing messages, and text that could not be saved.

import { button, h } from "./dom.js";
import { reason } from "./server.js";

const SHOWN_MS = 6000;
export const notices = h("div", { class: "notices", role: "status", "aria-live": "polite" });

/**
 * @param {string} message
 * @param {...import("./dom.js").Child} actions
 */
export function tell(message, ...actions) {
  for (const old of notices.querySelectorAll(".passing")) old.remove();
  const notice = h("div", { class: "notice passing" }, h("p", {}, message), ...actions);
  notices.append(notice);
  setTimeout(() => notice.remove(), SHOWN_MS + 30 * message.length);
}

/** @param {unknown} error */
export function complain(error) {
  tell(reason(error));
  notices.lastElementChild?.classList.add("trouble");
}

/**
 * Shows text until the person says what is to become of it.
 * @param {string} message
 * @param {[string, string][]} texts Each with its label.
 * @param {[string, () => void][]} choices
 */
export function keep(message, texts, choices) {
  const choose = (/** @type {[string, () => void]} */ [label, choice]) =>
    button(label, () => {
      notice.remove();
      choice();
    });
  const shown = texts.map(([label, value]) =>
    h(
      "label",
      {},
      label,
      h("textarea", { readonly: true, dir: "auto", rows: String(Math.min(value.split("\n").length + 1, 7)) }, value),
    ),
  );
  const notice = h(
    "div",
    { class: "notice trouble", role: "alert" },
    h("p", {}, message),
    ...shown,
    h("footer", {}, ...choices.map(choose)),
  );
  notices.append(notice);
  notice.scrollIntoView({ block: "nearest" });
  return notice;
}
