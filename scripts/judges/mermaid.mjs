// Prints as JSON the depth and the text of each node that Mermaid's own parser finds in standard input.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { window } = new (require("jsdom").JSDOM)("");
Object.assign(globalThis, { window, document: window.document });
const { default: mermaid } = await import(require.resolve("mermaid"));
mermaid.initialize({});
const { db } = await mermaid.mermaidAPI.getDiagramFromText(readFileSync(0, "utf8"));

/** @typedef {{descr: string, children: Node[]}} Node */

/**
 * Mermaid keeps its own marks in place of references until it draws.
 * @param {Node} node
 * @param {number} depth
 * @returns {[number, string][]}
 */
function rows({ descr, children }, depth) {
  const text = descr.replace(/<br\/?>/g, "\n").replace(/ﬂ°°(\d+)¶ß/g, (_, code) => String.fromCodePoint(code));
  return [[depth, descr === " " ? "" : text], ...children.flatMap((child) => rows(child, depth + 1))];
}

console.log(JSON.stringify(rows(db.getMindmap(), 0)));
