// The frame of the page, and which view a link leads to.

import { readDetails, readSources } from "./data.js";
import { badge, button, dispatchKey, fill, h, printable } from "./dom.js";
import { findingsByRow, findingsPanel, findingsView } from "./findings.js";
import { counted, grouped, shellWord } from "./format.js";
import { headline } from "./headline.js";
import { helpDialog } from "./help.js";
import { KernelView } from "./kernel-view.js";
import { Kernel } from "./kernel.js";
import { currentLink, kernelLink, link, linkedRow } from "./links.js";
import { notesView } from "./notes.js";
import { KernelTable } from "./table.js";
import { themeSwitch } from "./theme.js";

/** Browsers refuse to have their address changed at the rate of a held key. */
const LINK_DELAY_MS = 100;

export class App {
  #overview;
  #sources;
  #findings;
  #table;
  #links;
  #main = h("main", "");
  #help = helpDialog();
  /** @type {KernelView | null} */
  #view = null;
  /** The row in view, or -1. */
  #row = -1;
  /** The part of the address that the view shows. */
  #followed = "";
  #visits = 0;
  #linkTimer = 0;
  #theme = themeSwitch(() => this.#view?.chart.paint());

  /** @param {Overview} overview */
  constructor(overview) {
    const { rows, warnings, omissions, audit } = overview;
    this.#overview = overview;
    this.#sources = overview.hasSources ? readSources() : null;
    this.#findings = findingsByRow(overview);
    this.#table = new KernelTable(overview, this.#findings);
    const page = (
      /** @type {string} */ view,
      /** @type {string} */ label,
      /** @type {number} */ count,
      tone = "",
    ) => h("a", { href: link({ view }) }, label, count > 0 && h("span", `count ${tone}`, grouped(count)));
    this.#links = [
      page("kernels", "Kernels", rows.length),
      ...(audit
        ? [page("findings", "Findings", audit.findings.length, audit.verdict === "passed" ? "" : "bad")]
        : []),
      page("notes", "Notes", warnings.length + omissions.length, warnings.length > 0 ? "notable" : ""),
    ];
  }

  start() {
    const inputs = this.#overview.inputs.join(", ");
    const bar = h(
      "header",
      "bar",
      h("a", { className: "brand", href: link({ view: "kernels" }) }, "sasslens"),
      h("nav", "", this.#links),
      h("span", { className: "inputs faint code", title: inputs }, inputs),
      button("small", "Keys", () => this.#help.showModal(), "Show the keys (?)"),
      this.#theme,
    );
    document.getElementById("placeholder")?.replaceWith(bar, this.#main, this.#help);
    addEventListener("hashchange", () => this.#follow());
    addEventListener("keydown", (event) => this.#onKey(event));
    return this.#follow();
  }

  async #follow() {
    const [{ rows, audit }, parts, visit] = [this.#overview, currentLink(), ++this.#visits];
    const row = parts.size === 0 && rows.length === 1 ? 0 : linkedRow(rows, parts);
    const isOpen = this.#view && row === this.#row;
    const details = !isOpen && rows[row]?.hasDetails ? await readDetails(row) : null;
    if (visit !== this.#visits) return;
    clearTimeout(this.#linkTimer);
    this.#followed = location.hash;
    if (isOpen) return this.#view?.open(parts);

    [this.#row, this.#view] = [row, null];
    if (details?.instructions.text.length) {
      const kernel = new Kernel(rows[row], details);
      const around = { heading: this.#headline(rows[row]), findings: this.#findingsTab(rows[row]) };
      this.#view = new KernelView(kernel, this.#sources, around, () => this.#updateLink());
      this.#show(this.#view.element, "kernels", rows[row].name);
      this.#view.open(parts);
    } else if (row >= 0) {
      this.#show(this.#figuresOnly(rows[row]), "kernels", rows[row].name);
    } else if (parts.has("kernel")) {
      const complaint = h(
        "p",
        "empty",
        "This page has no kernel named ",
        h("code", "", parts.get("kernel")),
        ".",
      );
      this.#show(h("section", "view", complaint), "", "No such kernel");
    } else if (parts.get("view") === "findings" && audit) {
      this.#show(findingsView(audit, rows), "findings", "Findings");
    } else if (parts.get("view") === "notes") {
      this.#show(notesView(this.#overview), "notes", "Notes");
    } else {
      this.#show(this.#table.element, "kernels", "Kernels");
      if (document.activeElement !== this.#table.search) this.#table.focus();
    }
  }

  /**
   * @param {HTMLElement} element
   * @param {string} view
   * @param {string} title
   */
  #show(element, view, title) {
    if (element !== this.#view?.element) this.#view = null;
    if (!element.isConnected) fill(this.#main, element);
    this.#links.forEach((each) => (each.ariaCurrent = each.hash === link({ view }) ? "page" : null));
    document.title = printable(`${title} · ${this.#overview.inputs.join(", ")} · sasslens`);
  }

  /** A navigation that has begun in the meantime must not be undone. */
  #updateLink() {
    clearTimeout(this.#linkTimer);
    this.#linkTimer = setTimeout(() => {
      if (location.hash !== this.#followed) return;
      history.replaceState(null, "", this.#view?.link());
      this.#followed = location.hash;
    }, LINK_DELAY_MS);
  }

  /** @param {Row} row */
  #headline(row) {
    const [{ warnings }, rows] = [this.#overview, this.#table.rowsAround(row)];
    const step = (
      /** @type {1 | -1} */ direction,
      /** @type {string} */ label,
      /** @type {string} */ title,
    ) => {
      const element = button("small", label, () => this.#step(direction), title);
      return Object.assign(element, { disabled: !this.#neighbour(direction) });
    };
    const position = h("span", "faint", `${grouped(rows.indexOf(row) + 1)} of ${grouped(rows.length)}`);
    const tools = [position, step(-1, "←", "Previous kernel ( [ )"), step(1, "→", "Next kernel ( ] )")];
    const warned = badge("notable", counted(warnings.length, "warning"));
    const notes = h("a", { href: link({ view: "notes" }), title: warnings.join("\n") }, warned);
    return headline(row, [warnings.length > 0 && notes, rows.length > 1 && tools]);
  }

  /** @param {1 | -1} direction */
  #neighbour(direction) {
    const row = this.#overview.rows[this.#row];
    const rows = row ? this.#table.rowsAround(row) : [];
    return rows[rows.indexOf(row) + direction];
  }

  /** @param {1 | -1} direction */
  #step(direction) {
    const next = this.#neighbour(direction);
    if (next) location.hash = kernelLink(next, { tab: currentLink().get("tab") });
  }

  /** @param {Row} row */
  #findingsTab(row) {
    const findings = this.#findings.get(row);
    if (!findings) return null;
    const make = () => findingsPanel(findings, this.#overview.rows, row);
    return { id: "findings", label: "Findings", count: findings.length, make };
  }

  /** @param {Row} row */
  #figuresOnly(row) {
    const words = [
      "sasslens",
      "report",
      ...this.#overview.inputs,
      ...this.#overview.options,
      "--arch",
      row.arch,
      "-k",
      row.symbol,
      "-o",
      "kernel.html",
    ];
    const advice = [
      h("p", "", "Its code was left out to keep this page small. This makes a page that has it:"),
      h("pre", "command", words.map(shellWord).join(" ")),
    ];
    const note = h("div", "card padded", row.hasDetails ? h("p", "", "It has no instructions.") : advice);
    const findings = this.#findingsTab(row);
    return h("section", "view", this.#headline(row), note, findings && h("div", "card", findings.make()));
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { target } = event;
    const isTyping = target === this.#table.search || target instanceof HTMLSelectElement;
    if (isTyping || this.#help.open) return;
    const showTable = () => {
      location.hash = link({ view: "kernels" });
      // At once, so that what is typed next lands in the search.
      this.#show(this.#table.element, "kernels", "Kernels");
    };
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
