// What is around every screen: the bar at the top, and the word on the connection.

import { button, fill, h, text } from "./dom.js";
import { outbox } from "./outbox.js";
import { Refusal } from "./server.js";
import { count } from "./words.js";

/**
 * @param {string | undefined} heading That of the map or the draft.
 * @param {...import("./dom.js").Child} rest
 */
export function bar(heading, ...rest) {
  document.title = heading ? `${heading} – mindfs` : "mindfs";
  const home = h("a", { href: "#", class: "home", "aria-label": "All maps" }, h("img", { src: "icon.svg", alt: "" }));
  return h("header", { class: "bar" }, home, h("h1", {}, text(heading ?? "Maps")), ...rest);
}

export const connection = h("div", { class: "connection", role: "status", hidden: true });
let isLost = false;

/** @param {unknown} error It is null while the server answers. */
export function noteConnection(error) {
  isLost = error !== null && !(error instanceof Refusal);
  showConnection();
}

function showConnection() {
  const waiting = outbox.waiting.length;
  connection.hidden = !(isLost || (outbox.isStuck && waiting > 0));
  const words = waiting > 0 ? ` ${count(waiting, "edit")} will be saved when it is back.` : "";
  fill(connection, [
    `The connection to mindfs is lost. If it was restarted, open its new address in this tab.${words}`,
    waiting > 0 && button("Show", () => outbox.showWaiting()),
  ]);
}

outbox.addEventListener("change", showConnection);
