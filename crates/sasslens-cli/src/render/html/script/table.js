// The table of kernels, with its search, filters and sorting. All three are kept in its link.

import { columnsFor } from "./columns.js";
import { button, dispatchKey, fill, h } from "./dom.js";
import { verdictBanner } from "./findings.js";
import { counted } from "./format.js";
import { kernelLink, link, partsOf } from "./links.js";
import { VirtualList, columnTitle } from "./list.js";
import { notesBanner } from "./notes.js";

/** The table is first sorted by the first of these that it has. */
const USUAL_ORDER = ["findings", "time", "samples", "registers"];

/**
 * @typedef {import("./columns.js").Column} Column
 * @typedef {{link: string, cursor: number, scrollTop: number}} TableState
 */

export class KernelTable {
  #all;
  #router;
  #columns;
  #usualColumn;
  #titles;
  #filters;
  #list;
  #order;
  /** @type {PageRow[]} */
  #shown = [];
  /** A list that is out of the document forgets this. */
  #scrollTop = 0;
  #status = h("span", { className: "status faint", role: "status" });
  #nothing = h("p", "empty", "No kernel matches.");
  #arch = h("select", { ariaLabel: "Architecture", onchange: () => this.#select() });
  search = h("input", {
    type: "search",
    placeholder: "Search names, or file:NAME  ( / )",
    ariaLabel: "Search kernels",
    oninput: () => this.#select(),
    onkeydown: (event) =>
      dispatchKey(event, { Enter: () => this.#openKernel(), ArrowDown: () => this.#list.move(1) }),
  });

  /**
   * @param {PageOverview} overview
   * @param {Map<PageRow, PageFinding[]>} findings
   * @param {import("./router.js").Router} router
   */
  constructor(overview, findings, router) {
    this.#all = overview.rows;
    this.#router = router;
    this.#columns = columnsFor(this.#all, findings);
    this.#usualColumn = USUAL_ORDER.flatMap((id) => this.#column(id) ?? [])[0];
    this.#order = { column: this.#usualColumn, isAscending: false };
    this.#titles = this.#columns.map((column) => {
      const sort = button("sort", column.title, () => this.#sortBy(column));
      return columnTitle(column.className, sort, column.meaning);
    });
    this.#filters = [
      this.#filter("findings", "With findings", (row) => Boolean(findings.get(row)?.length)),
      this.#filter("spills", "With spills", (row) => Boolean(row.spills?.value || row.sharedSpills?.value)),
      this.#filter("spikes", "With call spikes", (row) => Boolean(row.spikes)),
      this.#filter("code", "With code on this page", (row) => row.hasDetails),
    ].filter((filter) => filter !== null);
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
      if (event.target === this.#list.element) dispatchKey(event, { Enter: () => this.#openKernel() });
    });
    this.element = this.#layOut(overview);
    this.#select();
  }

  /**
   * Shows what a link asks for, and takes the keyboard.
   * @param {URLSearchParams} parts
   */
  open(parts) {
    const scrollTop = this.#scrollTop;
    const hasChanged = this.#apply(parts);
    this.#list.element.scrollTop = hasChanged ? 0 : scrollTop;
    this.#list.refresh();
    this.#list.element.focus();
    this.#titles[this.#columns.indexOf(this.#order.column)].scrollIntoView({
      block: "nearest",
      inline: "nearest",
    });
  }

  link() {
    const { column, isAscending } = this.#order;
    const pressed = this.#filters.filter(({ chip }) => chip.ariaPressed === "true");
    return link({
      view: "kernels",
      search: this.search.value,
      arch: this.#arch.value,
      with: pressed.map(({ id }) => id).join("."),
      sort: column !== this.#usualColumn && column.id,
      order: isAscending !== Boolean(column.isAscending) && "reverse",
    });
  }

  /** @returns {TableState} */
  state() {
    if (this.element.isConnected) this.#scrollTop = this.#list.element.scrollTop;
    return { link: this.link(), cursor: this.#list.cursor, scrollTop: this.#scrollTop };
  }

  /** @param {TableState} state */
  restore(state) {
    this.#apply(partsOf(state.link));
    this.#list.cursor = state.cursor;
    this.#scrollTop = state.scrollTop;
  }

  /**
   * The rows in the reader's order, unless they have filtered this one out.
   * @param {PageRow} row
   */
  rowsAround(row) {
    return this.#shown.includes(row) ? this.#shown : this.#all;
  }

  /** @param {PageOverview} overview */
  #layOut(overview) {
    const archs = [...new Set(this.#all.map((row) => row.arch))];
    archs.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    const options = archs.map((arch) => h("option", { value: arch }, arch));
    if (archs.length > 1) fill(this.#arch, h("option", { value: "" }, "All architectures"), options);
    const chips = this.#filters.map(({ chip }) => chip);
    const marks = [...overview.legend, "? unknown"];
    if (this.#all.some((row) => !row.hasDetails)) marks.push("a grey name has figures only");
    const view = h(
      "section",
      "view overview",
      h(
        "header",
        "",
        h("h1", "", "Kernels"),
        h("p", "faint", archs.length === 1 && `${archs[0]} · `, overview.totals),
      ),
      overview.audit && verdictBanner(overview.audit),
      notesBanner(overview),
      h("div", "toolbar", this.search, archs.length > 1 && this.#arch, chips, this.#status),
      h("div", "card", this.#list.element),
      h(
        "footer",
        "legend faint",
        marks.map((mark) => h("span", "", mark)),
      ),
    );
    const longest = this.#all.reduce(
      (most, row) => Math.max(most, row.name.length + (row.isKernel ? 0 : 10)),
      0,
    );
    view.style.setProperty("--longest-name", String(longest));
    return view;
  }

  /** @param {string | null} id */
  #column(id) {
    return this.#columns.find((column) => column.id === id);
  }

  /**
   * Null for a filter that would keep all rows, or none.
   * @param {string} id
   * @param {string} label
   * @param {(row: PageRow) => boolean} test
   */
  #filter(id, label, test) {
    const count = this.#all.filter(test).length;
    const chip = button("chip", [label, h("span", "count", count)], () => {
      chip.ariaPressed = String(chip.ariaPressed !== "true");
      this.#select();
    });
    chip.ariaPressed = "false";
    return count > 0 && count < this.#all.length ? { id, chip, test } : null;
  }

  /**
   * Sets the controls as a link says, and returns whether that changed any.
   * @param {URLSearchParams} parts
   */
  #apply(parts) {
    const before = this.link();
    const column = this.#column(parts.get("sort")) ?? this.#usualColumn;
    const pressed = parts.get("with")?.split(".") ?? [];
    this.search.value = parts.get("search") ?? "";
    this.#arch.value = parts.get("arch") ?? "";
    this.#order = { column, isAscending: Boolean(column.isAscending) !== (parts.get("order") === "reverse") };
    for (const { id, chip } of this.#filters) chip.ariaPressed = String(pressed.includes(id));
    if (this.link() === before) return false;
    this.#select();
    return true;
  }

  /** @param {Column} column */
  #sortBy(column) {
    const isAscending =
      this.#order.column === column ? !this.#order.isAscending : Boolean(column.isAscending);
    this.#order = { column, isAscending };
    this.#select();
  }

  #select() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const pressed = this.#filters.filter(({ chip }) => chip.ariaPressed === "true");
    const arch = this.#arch.value;
    const isKept = (/** @type {PageRow} */ row) =>
      (!arch || row.arch === arch) &&
      pressed.every(({ test }) => test(row)) &&
      words.every((word) => matches(row, word));
    const { column, isAscending } = this.#order;
    this.#shown = sortedBy(this.#all.filter(isKept), column, isAscending);

    for (const title of this.#titles) title.ariaSort = null;
    this.#titles[this.#columns.indexOf(column)].ariaSort = isAscending ? "ascending" : "descending";
    const count = this.#shown.length;
    this.#nothing.hidden = count > 0;
    fill(this.#status, count < this.#all.length && `${count} of `, counted(this.#all.length, "row"));
    this.element.style.setProperty("--rows", String(Math.max(count, 3)));
    this.#list.cursor = -1;
    this.#list.element.scrollTop = 0;
    this.#list.refresh(count);
    this.#router.changed();
  }

  /** @param {PageRow} row */
  #render(row) {
    const cells = this.#columns.map((column) => h("span", column.className, column.cell(row)));
    return h("div", "", cells);
  }

  /**
   * @param {number} row
   * @param {boolean} byKey
   */
  #pick(row, byKey) {
    this.#list.cursor = row;
    if (!byKey) return this.#openKernel();
    this.#list.element.focus();
    this.#list.refresh();
    this.#list.reveal(row);
    this.#router.changed();
  }

  #openKernel() {
    const row = this.#shown[Math.max(this.#list.cursor, 0)];
    if (row) this.#router.go(kernelLink(row));
  }
}

/**
 * Paths, and the file names inside symbols, are much the same in every row, so a plain word does not look at them.
 * @param {PageRow} row
 * @param {string} word In lower case.
 */
function matches(row, word) {
  if (word.startsWith("file:")) return row.file.toLowerCase().includes(word.slice("file:".length));
  return row.fullName.toLowerCase().includes(word) || row.symbol.toLowerCase().startsWith(word);
}

/**
 * @param {PageRow[]} rows
 * @param {Column} column
 * @param {boolean} isAscending
 */
function sortedBy(rows, column, isAscending) {
  const keyed = rows.map((row) => ({ row, key: column.key(row) ?? null }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return (Number(a > b) - Number(a < b)) * (isAscending ? 1 : -1);
  });
  return keyed.map(({ row }) => row);
}
