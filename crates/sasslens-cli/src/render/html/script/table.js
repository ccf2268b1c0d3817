// The table of kernels, with its search, filters and sorting.

import { columnsFor, spilledBytes } from "./columns.js";
import { button, dispatchKey, fill, h } from "./dom.js";
import { verdictBanner } from "./findings.js";
import { counted, grouped } from "./format.js";
import { kernelLink } from "./links.js";
import { VirtualList, columnTitle } from "./list.js";
import { notesBanner } from "./notes.js";

/** @type {[label: string, test: (row: Row) => boolean][]} */
const FILTERS = [
  ["With spills", (row) => Boolean(spilledBytes(row))],
  ["With call spikes", (row) => Boolean(row.spikes)],
  ["With code on this page", (row) => row.hasDetails],
];

export class KernelTable {
  #all;
  #columns;
  #titles;
  #list;
  /** @type {Row[]} */
  #shown = [];
  /** @type {Set<(row: Row) => boolean>} */
  #filters = new Set();
  /** @type {{column: import("./columns.js").Column, isAscending: boolean} | null} */
  #order = null;
  #status = h("span", { className: "status faint", role: "status" });
  #nothing = h("p", "empty", "No kernel matches.");
  #arch = h("select", { ariaLabel: "Architecture", onchange: () => this.#select() });
  search = h("input", {
    type: "search",
    placeholder: "Search names, symbols and files  ( / )",
    ariaLabel: "Search kernels",
    oninput: () => this.#select(),
    onkeydown: (event) =>
      dispatchKey(event, { Enter: () => this.#open(), ArrowDown: () => this.#enterList() }),
  });

  /**
   * @param {Overview} overview
   * @param {Map<Row, Finding[]>} findings
   */
  constructor(overview, findings) {
    this.#all = overview.rows;
    this.#columns = columnsFor(this.#all, findings);
    this.#titles = this.#columns.map((column) =>
      columnTitle(
        column.className,
        button("sort", column.title, () => this.#sortBy(column)),
        column.meaning,
      ),
    );
    this.#list = new VirtualList({
      name: "kernels",
      label: "Kernels",
      rowHeight: 30,
      header: this.#titles,
      render: (row) => this.#render(this.#shown[row]),
      pick: (row, byKey) => this.#pick(row, byKey),
    });
    this.#list.element.append(this.#nothing);
    this.#list.element.addEventListener("keydown", (event) => {
      if (event.target === this.#list.element) dispatchKey(event, { Enter: () => this.#open() });
    });
    const [totals, ...marks] = overview.legend;
    this.element = h(
      "section",
      "view overview",
      h("header", "", h("h1", "", "Kernels"), h("p", "faint", totals)),
      overview.audit && verdictBanner(overview.audit),
      notesBanner(overview),
      h("div", "toolbar", this.search, this.#archPicker(), this.#filterButtons(findings), this.#status),
      h("div", "card", this.#list.element),
      h(
        "footer",
        "legend faint",
        [...marks, "? unknown"].map((mark) => h("span", "", mark)),
      ),
    );
    this.#sortBy(
      this.#column("Findings") ?? this.#column("Time") ?? this.#column("Registers") ?? this.#columns[0],
    );
  }

  /** A list that was out of the document has lost its place. */
  focus() {
    this.#list.element.focus();
    this.#list.reveal(Math.max(this.#list.cursor, 0));
  }

  /**
   * The rows in the reader's order, unless they have filtered this one out.
   * @param {Row} row
   */
  rowsAround(row) {
    return this.#shown.includes(row) ? this.#shown : this.#all;
  }

  /** @param {string} title */
  #column(title) {
    return this.#columns.find((column) => column.title === title);
  }

  #archPicker() {
    const archs = [...new Set(this.#all.map((row) => row.arch))];
    archs.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    const options = archs.map((arch) => h("option", { value: arch }, arch));
    return archs.length > 1 && fill(this.#arch, h("option", { value: "" }, "All architectures"), options);
  }

  /**
   * A filter that would keep all rows, or none, is not offered.
   * @param {Map<Row, Finding[]>} findings
   */
  #filterButtons(findings) {
    /** @type {typeof FILTERS} */
    const filters = [["With findings", (row) => Boolean(findings.get(row)?.length)], ...FILTERS];
    return filters.map(([label, test]) => {
      const count = this.#all.filter(test).length;
      const toggle = button("chip", [label, h("span", "count", grouped(count))], () => {
        if (!this.#filters.delete(test)) this.#filters.add(test);
        toggle.ariaPressed = String(this.#filters.has(test));
        this.#select();
      });
      toggle.ariaPressed = "false";
      return count > 0 && count < this.#all.length && toggle;
    });
  }

  /** @param {import("./columns.js").Column} column */
  #sortBy(column) {
    const isAscending =
      this.#order?.column === column ? !this.#order.isAscending : Boolean(column.isAscending);
    this.#order = { column, isAscending };
    this.#titles.forEach((title, position) => {
      title.ariaSort = this.#columns[position] !== column ? null : isAscending ? "ascending" : "descending";
    });
    this.#select();
  }

  #select() {
    if (!this.#order) return;
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (/** @type {Row} */ row) => {
      const text =
        words.length > 0 ? `${row.name} ${row.fullName} ${row.symbol} ${row.file}`.toLowerCase() : "";
      return words.every((word) => text.includes(word));
    };
    const tests = [
      ...this.#filters,
      (/** @type {Row} */ row) => [row.arch, ""].includes(this.#arch.value),
      matches,
    ];
    const { column, isAscending } = this.#order;
    const kept = this.#all.filter((row) => tests.every((test) => test(row)));
    const keyed = kept.map((row) => ({ row, key: column.key(row) }));
    keyed.sort(({ key: a }, { key: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return (Number(a > b) - Number(a < b)) * (isAscending ? 1 : -1);
    });
    this.#shown = keyed.map(({ row }) => row);
    this.#nothing.hidden = kept.length > 0;
    fill(
      this.#status,
      kept.length < this.#all.length && `${grouped(kept.length)} of `,
      counted(this.#all.length, "row"),
    );
    this.element.style.setProperty("--rows", String(Math.max(kept.length, 3)));
    this.#list.cursor = -1;
    this.#list.element.scrollTop = 0;
    this.#list.refresh(kept.length);
  }

  /** @param {Row} row */
  #render(row) {
    return h(
      "div",
      "",
      this.#columns.map((column) => h("span", column.className, column.cell(row))),
    );
  }

  /**
   * @param {number} row
   * @param {boolean} byKey
   */
  #pick(row, byKey) {
    this.#list.cursor = row;
    this.#list.refresh();
    if (byKey) this.#list.reveal(row);
    else this.#open();
  }

  #enterList() {
    this.#list.element.focus();
    this.#list.move(1);
  }

  #open() {
    const row = this.#shown[Math.max(this.#list.cursor, 0)];
    if (row) location.hash = kernelLink(row);
  }
}
