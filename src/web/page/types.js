// The shapes of what the server sends and takes. This file has only types.

/** @typedef {string} Id A node's whole ID, as 32 hex digits. */
/** @typedef {"todo" | "doing" | "done" | "dropped"} Task */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {{x: number, y: number, width: number, height: number}} Rect */

/**
 * @typedef {object} Card A node.
 * @property {Id} id
 * @property {Id | null} parent
 * @property {Id[]} children
 * @property {string} title
 * @property {string} note
 * @property {Task | null} task Its own, and not the sum of those below it.
 * @property {{name: string, colour: string}[]} tags With its deadline and its assignees.
 * @property {string | null} due
 * @property {string | null} claimed
 * @property {Id[]} waits_for
 * @property {string[]} urls
 * @property {{kind: string, text: string}[]} more
 * @property {string | null} image
 * @property {string | null} colour That of its branch.
 * @property {string | null} fill
 * @property {string | null} ink
 * @property {boolean} is_folded
 * @property {boolean} is_left
 * @property {[number, number] | null} position
 */

/** @typedef {{start: Id, end: Id, label: string, direction: string, colour: string | null}} Link */

/**
 * @typedef {object} Update All of a map, or what has changed in it.
 * @property {boolean} is_whole
 * @property {string | null} background
 * @property {Id[] | null} mains
 * @property {Card[]} cards
 * @property {Id[]} removed
 * @property {Link[]} links
 * @property {[Id, Id][]} unlinked
 */

/** @typedef {Update & {read_only: string | null, authors: Record<Id, string>}} News */
/** @typedef {{path: string, change: string, field?: string, old?: string, new?: string}} Change */
/** @typedef {Change & {node: Id | null, lines: [string, string][]}} Marked */
/** @typedef {{path: string, conflict: string, ours: string | null, theirs: string | null}} Conflict */
/** @typedef {Update & {changes: Marked[], conflicts: (Conflict & {node: Id | null})[]}} Comparison */
/** @typedef {{seen: string, maps: [string, number, number][], changes: Change[], conflicts: Conflict[]}} Overview */

/**
 * @typedef {object} Version
 * @property {string} revision
 * @property {string} time
 * @property {string} by
 * @property {string | null} author
 * @property {string} kind
 * @property {string} summary
 * @property {string | null} warning
 */

/**
 * @typedef {object} Listed A map of the library.
 * @property {string} name
 * @property {string | null} modified
 * @property {Version | null} latest
 * @property {number} nodes
 * @property {Progress} progress
 * @property {string | null} problem
 */

/** @typedef {{closed: number, total: number}} Progress */
/** @typedef {{name: string, begun: string, maps: string[]}} Draft */
/** @typedef {{root: string, person: string, is_read_only: boolean, is_one_map: boolean, maps: Listed[], drafts: Draft[]}} Listing */
/** @typedef {{map: string, node: Id | null, title: string, snippet: string}} Hit */
/** @typedef {"title" | "note" | "task" | "tags" | "due" | "assignee"} Field */

/**
 * @typedef {{do: "add", id: Id, parent: Id | null, before: Id | null, title: string}
 *   | {do: "move", id: Id, parent: Id | null, before: Id | null}
 *   | {do: "remove", id: Id}
 *   | {do: "set", id: Id, field: Field, value: string, was: string | null}
 *   | {do: "connect", start: Id, end: Id, label: string}
 *   | {do: "disconnect", start: Id, end: Id}} Wish
 */

/** @typedef {{draft?: string, map?: string, node?: Id, view?: string, time?: string}} Place */
/** @typedef {{element: HTMLElement, go: (place: Place) => boolean, close: () => void}} Screen */

export {};
