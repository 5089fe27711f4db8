// Shows the screen that the address names.

import { here } from "./address.js";
import { fill } from "./dom.js";
import { connection } from "./frame.js";
import { Library } from "./library.js";
import { notices } from "./notices.js";
import { outbox } from "./outbox.js";
import { Review } from "./review.js";
import { Workspace } from "./workspace.js";

const app = /** @type {HTMLElement} */ (document.getElementById("app"));
/** @type {import("./types.js").Screen | undefined} */
let screen;

function route() {
  const place = here();
  if (screen?.go(place)) return;
  screen?.close();
  if (place.draft) screen = new Review(place.draft, place);
  else screen = place.map ? new Workspace(place.map, place) : new Library();
  fill(app, [connection, screen.element, notices]);
}

addEventListener("hashchange", route);
route();
addEventListener("beforeunload", (event) => {
  if (outbox.isStuck && outbox.waiting.length > 0) event.preventDefault();
});
outbox.start();
