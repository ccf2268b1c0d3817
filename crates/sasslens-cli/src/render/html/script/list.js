// A list of equally high rows, of which only those in sight exist.

import { dispatchKey, fill, h } from "./dom.js";
import { clamp } from "./format.js";
import { isPlainClick } from "./router.js";

/** Rows come and go in batches of this many, and one batch waits beyond each edge. */
const BATCH = 8;

/**
 * @typedef {object} ListOptions
 * @property {string} name Its class, and the start of its rows' ids.
 * @property {string} label
 * @property {number} rowHeight
 * @property {Child} header
 * @property {(row: number) => HTMLElement} render
 * @property {(row: number, byKey: boolean) => void} pick
 * @property {(row: number) => boolean} [canPick]
 */

export class VirtualList {
  count = 0;
  cursor = -1;
  /** @type {Map<number, HTMLElement>} */
  #shown = new Map();
  #rows = h("div", { className: "rows", role: "rowgroup" });
  #options;
  #header;

  /** @param {ListOptions} options */
  constructor(options) {
    this.#options = options;
    this.#header = h("div", { className: "row header", role: "row" }, options.header);
    this.element = h(
      "div",
      { className: `list ${options.name}`, role: "grid", ariaLabel: options.label, tabIndex: 0 },
      this.#header,
      this.#rows,
    );
    this.element.style.setProperty("--row", `${options.rowHeight}px`);
    this.element.addEventListener("scroll", () => this.#update(), { passive: true });
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
    new ResizeObserver(() => this.#update()).observe(this.element);
  }

  refresh(count = this.count) {
    this.count = count;
    this.element.ariaRowCount = String(count + 1);
    this.#rows.style.height = `${count * this.#options.rowHeight}px`;
    this.#shown.clear();
    this.#update(true);
  }

  /**
   * Scrolls no further than it must for a row at the edge, and centres one that is far away.
   * @param {number} row
   */
  reveal(row) {
    const { rowHeight } = this.#options;
    const [top, height, at] = [this.element.scrollTop, this.#height(), row * rowHeight];
    const nearest = clamp(top, at + 2 * rowHeight - height, at - rowHeight);
    this.element.scrollTop = Math.abs(nearest - top) > 3 * rowHeight ? at - height / 3 : nearest;
    this.#update();
  }

  #height() {
    return this.element.clientHeight - this.#header.offsetHeight;
  }

  #update(isStale = false) {
    const { rowHeight, name } = this.#options;
    const batchAt = (/** @type {number} */ y) => Math.floor(y / rowHeight / BATCH) * BATCH;
    const first = clamp(batchAt(this.element.scrollTop) - BATCH, 0, this.count);
    const end = clamp(batchAt(this.element.scrollTop + this.#height()) + 2 * BATCH, first, this.count);
    if (!isStale && this.#shown.size === end - first && this.#shown.has(first) && this.#shown.has(end - 1))
      return;

    const rows = Array.from({ length: end - first }, (_, position) => first + position);
    this.#shown = new Map(rows.map((row) => [row, this.#shown.get(row) ?? this.#make(row)]));
    this.#rows.style.paddingTop = `${first * rowHeight}px`;
    fill(this.#rows, [...this.#shown.values()]);
    this.element.setAttribute(
      "aria-activedescendant",
      this.#shown.has(this.cursor) ? `${name}-${this.cursor}` : "",
    );
  }

  /** @param {number} row */
  #make(row) {
    const element = this.#options.render(row);
    element.classList.add("row");
    for (const cell of element.children) cell.role ??= "gridcell";
    const onclick = (/** @type {MouseEvent} */ event) => {
      const isCopying = getSelection()?.isCollapsed === false;
      if (isPlainClick(event) && !isCopying && this.#canPick(row)) this.#options.pick(row, false);
    };
    const [id, ariaRowIndex] = [`${this.#options.name}-${row}`, String(row + 2)];
    return Object.assign(element, {
      id,
      role: "row",
      ariaRowIndex,
      ariaSelected: String(row === this.cursor),
      onclick,
    });
  }

  /** @param {number} row */
  #canPick(row) {
    return this.#options.canPick?.(row) ?? true;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const page = Math.floor(this.#height() / this.#options.rowHeight) - 1;
    dispatchKey(event, {
      ArrowDown: () => this.move(1),
      ArrowUp: () => this.move(-1),
      PageDown: () => this.move(page),
      PageUp: () => this.move(-page),
      End: () => this.move(this.count),
      Home: () => this.move(-this.count),
    });
  }

  /**
   * Picks the first row that can be picked at this distance or beyond, or else the last before it.
   * @param {number} distance
   */
  move(distance) {
    const target = clamp(this.cursor + distance, 0, this.count - 1);
    for (const step of [Math.sign(distance), -Math.sign(distance)]) {
      for (let row = target; step !== 0 && row >= 0 && row < this.count; row += step) {
        if (this.#canPick(row)) return this.#options.pick(row, true);
      }
    }
  }
}

/**
 * @param {string} className
 * @param {Child} label
 */
export function columnTitle(className, label, title = "") {
  return h("span", { className, role: "columnheader", title }, label);
}
