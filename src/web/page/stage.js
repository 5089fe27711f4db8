// A canvas with its controls: what every screen that shows a map has.

import { parameters } from "./address.js";
import { Canvas } from "./canvas.js";
import { button, fill, h, text } from "./dom.js";
import { Editor } from "./editor.js";
import { Gestures } from "./gestures.js";
import { listenToKeys, showKeys } from "./keys.js";
import { searchField } from "./search.js";

/** @import {Comparison, Id} from "./types.js" */

export class Stage {
  /** What covers the canvas while there is nothing to draw. */
  cover = h("div", { class: "cover" });
  #focus = h("div", { class: "focus-bar", hidden: true });

  /**
   * @param {{map: string, draft?: string, revision?: string}} source
   * @param {Record<string, () => unknown>} commands
   */
  constructor(source, commands = {}) {
    const canvas = new Canvas((name) => `image?${parameters({ ...source, name })}`);
    const editor = new Editor(canvas, source.map);
    this.canvas = canvas;
    this.editor = editor;
    this.gestures = new Gestures(canvas, editor);
    const { model, camera, layout } = canvas;
    const found = (/** @type {Id} */ id) => ({
      title: model.title(id),
      detail: model.way(id),
      go: () => this.goTo(id),
    });
    this.search = searchField(
      "Search this map",
      (words) =>
        model
          .search(words)
          .slice(0, 50)
          .map(({ id }) => found(id)),
      () => editor.focus(),
    );
    listenToKeys(editor, { f: () => this.search.input.focus(), ...commands });
    const zoom = h("output", { "aria-label": "Zoom", "aria-live": "off" });
    canvas.addEventListener("draw", () => {
      const percent = `${Math.round(camera.scale * 100)}%`;
      if (zoom.textContent !== percent) zoom.textContent = percent;
    });
    canvas.addEventListener("select", () => this.#showFocus());
    const refold = () => {
      layout.foldToOpen();
      canvas.focusOn(layout.focus);
    };
    const controls = [
      button("−", () => camera.zoom(0.8), { "aria-label": "Zoom out" }),
      zoom,
      button("+", () => camera.zoom(1.25), { "aria-label": "Zoom in" }),
      button("Fit", () => canvas.fit()),
      button("Unfold all", () => canvas.steadily(() => layout.unfoldAll())),
      button("Refold", refold),
      button("Keys", showKeys),
    ];
    this.element = h(
      "div",
      { class: "stage" },
      canvas.element,
      this.cover,
      this.#focus,
      h("div", { class: "controls", role: "group", "aria-label": "View" }, ...controls),
    );
  }

  /** @param {Id} id */
  goTo(id) {
    this.canvas.show(id);
    this.editor.choose(id);
    this.editor.focus();
  }

  #showFocus() {
    const { canvas } = this;
    const { focus } = canvas.layout;
    this.#focus.hidden = !focus;
    fill(this.#focus, [
      focus && text(canvas.model.title(focus)),
      focus && button("Show the whole map", () => canvas.focusOn(null)),
    ]);
  }

  /**
   * Shows one version with how it differs from another. The first time, the view goes to the first change.
   * @param {Comparison} comparison
   */
  compare(comparison) {
    const { canvas } = this;
    const [isFirst, known] = [canvas.model.cards.size === 0, canvas.marks];
    const kinds = ["added", "removed", "moved"];
    canvas.marks = new Map();
    for (const { node, change } of comparison.changes) {
      if (node && !kinds.includes(canvas.marks.get(node) ?? ""))
        canvas.marks.set(node, kinds.includes(change) ? change : "changed");
    }
    for (const { node } of comparison.conflicts) if (node) canvas.marks.set(node, "conflict");
    canvas.take(comparison);
    const news = [...canvas.marks.keys()].filter((id) => !known.has(id)).slice(0, 200);
    canvas.steadily(() => {
      for (const id of news) canvas.layout.reveal(id);
    });
    if (isFirst && news[0]) canvas.select(news[0]);
  }
}
