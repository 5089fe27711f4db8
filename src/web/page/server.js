// Talking to mindfs. Every address is relative, and so holds the secret.

import { parameters } from "./address.js";
import { capital } from "./words.js";

/** @typedef {Record<string, string | null | undefined>} Query */

/** The server has answered, and said no. */
export class Refusal extends Error {
  /** @param {{cause: string, hint: string, theirs: string | null}} body */
  constructor({ cause, hint, theirs }) {
    super(
      `${capital(cause)}.${hint ? ` ${capital(hint.replaceAll("`", "").replace("; list the folder again", ""))}.` : ""}`,
    );
    this.theirs = theirs;
  }
}

/** @param {unknown} error */
export function reason(error) {
  return error instanceof Refusal ? error.message : "mindfs does not answer. Is `mindfs open` still running?";
}

/** @param {Promise<Response>} answer */
async function json(answer) {
  const response = await answer;
  const body = await response.json();
  if (response.ok) return body;
  // A request that came too slowly, or to another run of the server, has not been judged.
  throw response.status === 408 || body.cause.includes("secret") ? new Error(body.cause) : new Refusal(body);
}

/**
 * @param {string} path
 * @param {Query} query
 */
export function get(path, query = {}) {
  return json(fetch(`${path}?${parameters(query)}`));
}

/** @param {{action: string} & Record<string, unknown>} action */
export function act(action) {
  const headers = { "Content-Type": "application/json" };
  return json(fetch("act", { method: "POST", headers, body: JSON.stringify(action) }));
}

/**
 * Listens to a stream of events, and gives the function that ends that.
 * A browser has only six connections to a host, so a tab that is hidden gives up its own.
 * @param {Query} query
 * @param {Record<string, (data: any) => void>} listeners
 * @param {(error: unknown) => void} onconnection It gets null while all is well.
 */
export function listen(query, listeners, onconnection) {
  /** @type {EventSource | undefined} */
  let source;
  let retry = 0;
  const stop = () => {
    clearTimeout(retry);
    source?.close();
  };
  const connect = () => {
    stop();
    if (document.hidden && source) return;
    const own = new EventSource(`events?${parameters(query)}`);
    source = own;
    for (const [name, listener] of Object.entries(listeners)) {
      own.addEventListener(name, (event) => listener(JSON.parse(event.data)));
    }
    own.onopen = () => onconnection(null);
    own.onerror = () => {
      stop();
      retry = setTimeout(connect, 1000);
      // A stream does not say why it failed.
      if (query.map) get("exists", query).catch(onconnection);
      else onconnection(new Error("no answer"));
    };
  };
  connect();
  document.addEventListener("visibilitychange", connect);
  return () => {
    document.removeEventListener("visibilitychange", connect);
    stop();
  };
}
