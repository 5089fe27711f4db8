// Making elements. Users' text only ever becomes a text node.

/** @typedef {Node | string | null | false | undefined} Child */
/** @typedef {Record<string, string | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * An attribute whose name starts with `on` is a listener. One that is false or missing is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value || value === "") element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/**
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 * @returns {Parent}
 */
export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
  return parent;
}

/**
 * As `fill`, for a part that may have the keyboard's focus. That stays on the element with its `data-key`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function refill(parent, children) {
  const focused = document.activeElement;
  const key = parent.contains(focused) ? focused?.getAttribute("data-key") : null;
  fill(parent, children);
  const again = key ? parent.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/**
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {Attributes} attributes
 */
export function button(label, onclick, attributes = {}) {
  // After the first half of a double click, another button may have slid under the pointer.
  const onlyOnce = (/** @type {MouseEvent} */ event) =>
    (event.detail < 2 || !attributes["data-once"]) && onclick(event);
  return h("button", { type: "button", onclick: onlyOnce, ...attributes }, label);
}

/**
 * Users' words, in their own direction.
 * @param {string} words
 * @param {string} [className]
 */
export function text(words, className) {
  return h("bdi", { class: className }, words);
}

/**
 * What stands in for a list or a map that has nothing to show.
 * @param {string} heading
 * @param {...Child} rest
 */
export function placeholder(heading, ...rest) {
  return h("div", { class: "placeholder" }, h("h2", {}, heading), ...rest);
}

/**
 * Only the web and mail are linked to.
 * @param {string} url
 */
export function outsideLink(url) {
  const isLive = /^(https?:\/\/|mailto:)/i.test(url);
  return isLive ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, url) : text(url);
}

/**
 * Asks in a dialog, and gives whether the person agreed.
 * @param {string} heading
 * @param {Child[]} body
 * @param {string} agreement
 * @returns {Promise<boolean>}
 */
export function ask(heading, body, agreement) {
  return new Promise((resolve) => {
    const agree = (/** @type {Event} */ event) => {
      event.preventDefault();
      dialog.close("yes");
    };
    const cancel = button("Cancel", () => dialog.close());
    const buttons = h("footer", {}, agreement !== "Close" && cancel, h("button", { class: "primary" }, agreement));
    const onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
    const form = h("form", { onsubmit: agree }, h("h2", {}, heading), ...body, buttons);
    const dialog = h("dialog", { "aria-label": heading, onclose }, form);
    document.body.append(dialog);
    dialog.showModal();
  });
}
