// Edits on their way to the server, one at a time and in order.
//
// An edit is stored in the tab until the server has taken it, or the person has given it up.
// So neither a lost connection, a refusal nor a reload costs typed text.

import { complain, keep } from "./notices.js";
import { act, Refusal } from "./server.js";

/** @typedef {import("./types.js").Wish} Wish */
/** @typedef {{map: string, wish: Wish, about: string, refusal?: {message: string, theirs: string | null}}} Letter */

const KEY = "mindfs outbox";
const RETRY_MS = 1000;

/** @param {Wish} wish */
function typedIn(wish) {
  if (wish.do === "add") return wish.title;
  if (wish.do === "connect") return wish.label;
  return wish.do === "set" && wish.field !== "task" ? wish.value : "";
}

/** It has the events `change`, and `refusal`, after which what a page shows may be wrong. */
class Outbox extends EventTarget {
  /** @type {Letter[]} */
  letters = JSON.parse(sessionStorage.getItem(KEY) ?? "[]");
  isStuck = false;
  #delivery = Promise.resolve();
  /** @type {WeakMap<Letter, HTMLElement>} */
  #notices = new WeakMap();

  start() {
    for (const letter of this.letters) if (letter.refusal) this.#offer(letter, letter.refusal);
    this.#deliver();
  }

  get waiting() {
    return this.letters.filter((letter) => !letter.refusal);
  }

  /**
   * @param {string} map
   * @param {Wish} wish
   * @param {string} about The title of its node.
   */
  send(map, wish, about) {
    this.letters.push({ map, wish, about });
    this.#store();
    this.#deliver();
  }

  /** Waits until all that has been sent has had its answer, or has met with a lost connection. */
  settled() {
    return this.#delivery;
  }

  #store() {
    try {
      sessionStorage.setItem(KEY, JSON.stringify(this.letters));
    } catch {
      // Past the browser's quota, the letters are still in memory, and leaving the page asks first.
    }
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Letter} letter */
  #drop(letter) {
    this.#notices.get(letter)?.remove();
    this.letters = this.letters.filter((own) => own !== letter);
    this.#store();
  }

  /**
   * Typing that goes on from a refused text holds all of that, and takes its place.
   * @param {Letter} letter
   */
  #supersede({ map, wish }) {
    for (const old of this.letters.filter((own) => own.refusal && own.map === map)) {
      if (wish.do !== "set" || old.wish.do !== "set") continue;
      if (old.wish.id !== wish.id || old.wish.field !== wish.field || old.wish.value !== wish.was) continue;
      wish.was = old.wish.was;
      this.#drop(old);
    }
  }

  #deliver() {
    this.#delivery = this.#delivery.then(async () => {
      for (let [letter] = this.waiting; letter; [letter] = this.waiting) {
        this.#supersede(letter);
        try {
          await act({ action: "edit", map: letter.map, wish: letter.wish });
          this.isStuck = false;
          this.#drop(letter);
        } catch (error) {
          this.isStuck = !(error instanceof Refusal);
          if (!(error instanceof Refusal)) return this.#retryLater();
          this.#refuse(letter, error);
        }
      }
    });
  }

  #retry = 0;

  #retryLater() {
    this.#store();
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#deliver(), RETRY_MS);
  }

  /**
   * @param {Letter} letter
   * @param {Refusal} error
   */
  #refuse(letter, error) {
    if (typedIn(letter.wish)) {
      letter.refusal = { message: error.message, theirs: error.theirs };
      this.#store();
      this.#offer(letter, letter.refusal);
    } else {
      this.#drop(letter);
      complain(error);
    }
    this.dispatchEvent(new CustomEvent("refusal", { detail: letter.wish }));
  }

  /**
   * @param {Letter} letter
   * @param {{message: string, theirs: string | null}} refusal
   */
  #offer(letter, { message, theirs }) {
    const { map, wish, about } = letter;
    const lost = `Your edit of "${about}" in ${map} was not saved. ${message}`;
    const forget = () => this.#drop(letter);
    const again = (/** @type {Wish} */ next) => () => {
      forget();
      this.send(map, next, about);
    };
    if (theirs !== null && wish.do === "set") {
      const notice = keep(
        lost,
        [
          ["Yours", wish.value],
          ["Theirs", theirs],
        ],
        [
          ["Use mine", again({ ...wish, was: theirs })],
          ["Keep theirs", forget],
        ],
      );
      this.#notices.set(letter, notice);
    } else {
      const notice = keep(
        lost,
        [["Your text", typedIn(wish)]],
        [
          ["Try again", again(wish)],
          ["Discard", forget],
        ],
      );
      this.#notices.set(letter, notice);
    }
  }

  /** Shows the text that waits, so that it can be copied if the server does not come back. */
  showWaiting() {
    const texts = this.waiting.map(({ map, wish }) => /** @type {[string, string]} */ ([map, typedIn(wish)]));
    keep(
      "These wait for the connection.",
      texts.filter(([, typed]) => typed),
      [["Close", () => {}]],
    );
  }
}

export const outbox = new Outbox();
