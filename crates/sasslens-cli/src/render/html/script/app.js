// The frame of the page, and which view a link leads to.

import { readDetails, readSources } from "./data.js";
import { badge, button, dispatchKey, fill, h, printable } from "./dom.js";
import { findingsByRow, findingsPanel, findingsView } from "./findings.js";
import { counted } from "./format.js";
import { headline } from "./headline.js";
import { helpDialog } from "./help.js";
import { KernelView } from "./kernel-view.js";
import { Kernel } from "./kernel.js";
import { kernelLink, link, linkedRows, partsOf } from "./links.js";
import { figuresOnlyView, notesView, unclearLinkView } from "./notes.js";
import { Router, restoreScrollPositions, scrollPositions } from "./router.js";
import { KernelTable } from "./table.js";
import { themeSwitch } from "./theme.js";

/**
 * What each entry of the browser's history holds besides its address.
 * @typedef {object} SavedState
 * @property {import("./table.js").TableState} table
 * @property {import("./kernel-view.js").KernelState | undefined} kernel
 * @property {import("./router.js").ScrollPositions} scrolls
 */

export class App {
  #overview;
  #sources;
  #findings;
  #table;
  #sections;
  #main = h("main", { ariaLabel: "View" });
  #help = helpDialog();
  /** @type {KernelView | null} */
  #view = null;
  /** @type {PageRow | null} The kernel in view, even if it has figures only. */
  #row = null;
  #visits = 0;
  /** @type {string[]} Keys that were pressed while a kernel was being unpacked. */
  #earlyKeys = [];
  #theme = themeSwitch(() => this.#view?.chart.paint());
  #router = new Router(
    () => this.#follow(),
    () => this.#bookmark(),
  );

  /** @param {PageOverview} overview */
  constructor(overview) {
    const { rows, warnings, omissions, audit } = overview;
    this.#overview = overview;
    this.#sources = overview.hasSources ? readSources() : null;
    this.#findings = findingsByRow(overview);
    this.#table = new KernelTable(overview, this.#findings, this.#router);
    this.#sections = {
      kernels: sectionLink("kernels", "Kernels", rows.length, ""),
      findings:
        audit && sectionLink("findings", "Findings", audit.findings.length, audit.isPassed ? "" : "bad"),
      notes: sectionLink(
        "notes",
        "Notes",
        warnings.length + omissions.length,
        warnings.length ? "notable" : "",
      ),
    };
  }

  start() {
    const inputs = this.#overview.inputs.join(", ");
    const bar = h(
      "header",
      "bar",
      h("a", { className: "brand", href: link({ view: "kernels" }) }, "sasslens"),
      h("nav", "", Object.values(this.#sections)),
      h("span", { className: "inputs faint code", title: inputs }, inputs),
      button("small", "Keys", () => this.#help.showModal(), "Show the keys (?)"),
      this.#theme,
    );
    document.getElementById("placeholder")?.replaceWith(bar, this.#main, this.#help);
    addEventListener("keydown", (event) => this.#holdEarlyKey(event), { capture: true });
    addEventListener("keydown", (event) => this.#onKey(event));
    return this.#follow();
  }

  async #follow() {
    const { rows } = this.#overview;
    const parts = partsOf();
    /** @type {SavedState | null} */
    const saved = history.state;
    const visit = ++this.#visits;
    const linked = parts.size === 0 && rows.length === 1 ? rows : linkedRows(rows, parts);
    const row = linked.length === 1 ? linked[0] : null;
    const details = row?.hasDetails ? await readDetails(rows.indexOf(row)) : null;
    if (visit !== this.#visits) return;

    if (saved) this.#table.restore(saved.table);
    this.#row = row;
    this.#view = null;
    if (row && details?.instructions.text.length) this.#showKernel(row, details, parts, saved?.kernel);
    else this.#showOther(parts, linked);
    if (saved) restoreScrollPositions(this.#main, saved.scrolls);
    this.#router.arrived();
    for (const key of this.#earlyKeys.splice(0)) {
      document.activeElement?.dispatchEvent(
        new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }),
      );
    }
  }

  /**
   * @param {PageRow} row
   * @param {PageDetails} details
   * @param {URLSearchParams} parts
   * @param {import("./kernel-view.js").KernelState} [saved]
   */
  #showKernel(row, details, parts, saved) {
    const kernel = new Kernel(row, details, parts.get("library") === "open");
    const around = { heading: this.#headline(row, details.tried), findings: this.#findingsTab(row) };
    this.#view = new KernelView(kernel, this.#sources, around, this.#router);
    this.#show(this.#view.element, "kernels", row.name);
    this.#view.open(parts, saved);
  }

  /**
   * @param {URLSearchParams} parts
   * @param {PageRow[]} linked
   */
  #showOther(parts, linked) {
    const [overview, row, name] = [this.#overview, this.#row, parts.get("kernel")];
    if (row) {
      const view = figuresOnlyView(overview, row, this.#headline(row), this.#findingsTab(row)?.make());
      this.#show(view, "kernels", row.name);
    } else if (name !== null) {
      this.#show(unclearLinkView(name, linked, parts), null, "Which kernel?");
    } else if (parts.get("view") === "findings" && overview.audit) {
      this.#show(findingsView(overview.audit, overview.rows), "findings", "Findings");
    } else if (parts.get("view") === "notes") {
      this.#show(notesView(overview), "notes", "Notes");
    } else {
      this.#show(this.#table.element, "kernels", "Kernels");
      this.#table.open(parts);
    }
  }

  /**
   * The view takes the keyboard, so that the arrow keys scroll it.
   * @param {HTMLElement} view
   * @param {string | null} section
   * @param {string} title
   */
  #show(view, section, title) {
    if (!view.isConnected) fill(this.#main, view).scrollTo(0, 0);
    view.tabIndex = -1;
    view.focus({ preventScroll: true });
    for (const [name, anchor] of Object.entries(this.#sections)) {
      if (anchor) anchor.ariaCurrent = name === section ? "page" : null;
    }
    document.title = printable(`${title} · ${this.#overview.inputs.join(", ")} · sasslens`);
  }

  #bookmark() {
    /** @type {SavedState} */
    const state = {
      table: this.#table.state(),
      kernel: this.#view?.state(),
      scrolls: scrollPositions(this.#main),
    };
    this.#sections.kernels.href = state.table.link;
    if (this.#table.element.isConnected) return { link: state.table.link, state };
    return { link: this.#view?.link() ?? location.hash, state };
  }

  /** @param {PageRow} row */
  #headline(row, tried = /** @type {string[]} */ ([])) {
    const { warnings } = this.#overview;
    const rows = this.#table.rowsAround(row);
    const previous = button("small", "←", () => this.#step(-1), "Previous kernel ( [ )");
    const next = button("small", "→", () => this.#step(1), "Next kernel ( ] )");
    previous.disabled = row === rows[0];
    next.disabled = row === rows.at(-1);
    const position = h("span", "faint", `${rows.indexOf(row) + 1} of ${rows.length}`);
    const warned = badge("notable", counted(warnings.length, "warning"));
    const notes = h("a", { href: link({ view: "notes" }), title: warnings.join("\n") }, warned);
    return headline(
      row,
      [warnings.length > 0 && notes, rows.length > 1 && [position, previous, next]],
      tried,
    );
  }

  /** @param {1 | -1} direction */
  #step(direction) {
    if (!this.#row) return;
    const rows = this.#table.rowsAround(this.#row);
    const next = rows[rows.indexOf(this.#row) + direction];
    if (next) this.#router.go(kernelLink(next, { tab: this.#view?.tab }));
  }

  /** @param {PageRow} row */
  #findingsTab(row) {
    const findings = this.#findings.get(row);
    if (!findings) return null;
    const make = () => findingsPanel(findings, this.#overview.rows, row);
    return { id: "findings", label: "Findings", count: findings.length, make };
  }

  /**
   * A key that follows a link is meant for the new view, and not for the one that is still in sight.
   * @param {KeyboardEvent} event
   */
  #holdEarlyKey(event) {
    if (!this.#router.isLoading || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    this.#earlyKeys.push(event.key);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const isTyping = event.target === this.#table.search || event.target instanceof HTMLSelectElement;
    if (isTyping || this.#help.open) return;
    const showTable = () => this.#table.element.isConnected || this.#router.go(this.#table.link());
    dispatchKey(event, {
      ...this.#view?.keys(),
      "/": () => {
        showTable();
        this.#table.search.focus();
        this.#table.search.select();
      },
      Escape: showTable,
      "[": () => this.#step(-1),
      "]": () => this.#step(1),
      t: () => this.#theme.click(),
      "?": () => this.#help.showModal(),
    });
  }
}

/**
 * @param {string} view
 * @param {string} label
 * @param {number} count
 * @param {string} tone
 */
function sectionLink(view, label, count, tone) {
  return h("a", { href: link({ view }) }, label, count > 0 && h("span", `count ${tone}`, count));
}
