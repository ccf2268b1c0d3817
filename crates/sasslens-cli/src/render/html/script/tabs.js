// Panels of which one is shown. Each is made when it is first asked for.

import { button, dispatchKey, h } from "./dom.js";

/** @typedef {{id: string, label: string, count?: number, make: () => HTMLElement}} Tab */

export class Tabs {
  current = "";
  #tabs;
  #onChange;
  /** @type {Map<string, HTMLElement>} */
  #panels = new Map();

  /**
   * @param {Tab[]} tabs
   * @param {() => void} onChange
   */
  constructor(tabs, onChange) {
    this.#onChange = onChange;
    this.#tabs = tabs.map((tab) => {
      const label = [tab.label, tab.count !== undefined && h("span", "count", tab.count)];
      return {
        ...tab,
        handle: Object.assign(
          button("", label, () => this.show(tab.id)),
          { role: "tab" },
        ),
      };
    });
    const onkeydown = (/** @type {KeyboardEvent} */ event) =>
      dispatchKey(event, { ArrowRight: () => this.#step(1), ArrowLeft: () => this.#step(-1) });
    const handles = h(
      "div",
      { role: "tablist", onkeydown },
      this.#tabs.map((tab) => tab.handle),
    );
    this.element = h("section", "card tabs", handles);
  }

  get ids() {
    return this.#tabs.map((tab) => tab.id);
  }

  /** @param {string | null} wanted The first tab stands in for one that is not there. */
  show(wanted) {
    const { id, label, make } = this.#tabs.find((tab) => tab.id === wanted) ?? this.#tabs[0];
    if (!this.#panels.has(id)) {
      const panel = h("div", { role: "tabpanel", ariaLabel: label, tabIndex: -1 }, make());
      this.#panels.set(id, this.element.appendChild(panel));
    }
    this.current = id;
    this.#panels.forEach((panel, each) => (panel.hidden = each !== id));
    for (const tab of this.#tabs) {
      Object.assign(tab.handle, { ariaSelected: String(tab.id === id), tabIndex: tab.id === id ? 0 : -1 });
    }
    this.#onChange();
  }

  /** Gives the keyboard to the panel in view: to its first list, or else to the panel, which then scrolls. */
  focus() {
    const panel = this.#panels.get(this.current);
    const list = panel?.querySelector(".list");
    (list instanceof HTMLElement ? list : panel)?.focus({ preventScroll: true });
  }

  /** @param {number} direction */
  #step(direction) {
    const position = this.#tabs.findIndex((tab) => tab.id === this.current);
    const next = this.#tabs[(position + direction + this.#tabs.length) % this.#tabs.length];
    this.show(next.id);
    next.handle.focus();
  }
}
