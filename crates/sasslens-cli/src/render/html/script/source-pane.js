// The source with each line's figures. An inlined call expands in place.

import { figureCells, figureTitles, libraryButton } from "./cells.js";
import { button, dispatchKey, fill, h } from "./dom.js";
import { counted } from "./format.js";
import { VirtualList, columnTitle } from "./list.js";
import { sourceRows } from "./source-rows.js";

/** Deeper bodies are indented no further, and their titles give the depth. */
const DEEPEST_INDENT = 16;
const NOTE_SIGNS = { call: "▼", spill: "✕", local: "≡", wait: "⇄", borrowed: "≈" };

/** @typedef {import("./source-rows.js").SourceRow} SourceRow */

export class SourcePane {
  #kernel;
  #focus;
  #sources;
  #actions;
  #list;
  /** @type {SourceRow[]} */
  #rows = [];
  /** @type {Set<number>} The lines that the reader expanded. */
  #opened = new Set();
  /** @type {Set<number>} Those that are expanded only to show the line in focus. */
  #revealed = new Set();
  #where = h("span", "where");

  /**
   * @param {import("./kernel.js").Kernel} kernel
   * @param {import("./focus.js").Focus} focus
   * @param {Sources | null} sources Null if they were left out.
   * @param {{onChange: () => void, toggleLibraries: (index?: number) => void}} actions
   */
  constructor(kernel, focus, sources, actions) {
    this.#actions = actions;
    this.#kernel = kernel;
    this.#focus = focus;
    this.#sources = sources;
    const atPeak = columnTitle(
      "at-peak",
      "At peak",
      "Registers that this line fills and that are live at the peak",
    );
    const [live, measured] = figureTitles(kernel);
    const tools = [
      libraryButton(kernel, actions.toggleLibraries),
      kernel.bodiesAt.size > 1 && [
        button("small", "Expand all", () => this.#setOpened(kernel.lines.keys())),
        button("small", "Collapse all", () => this.#setOpened([])),
      ],
    ];
    this.#list = new VirtualList({
      name: "source",
      label: "Source",
      rowHeight: 20,
      header: [
        h("span", "gutter", live, atPeak, measured),
        columnTitle("text", ["Source", this.#where, tools]),
      ],
      render: (row) => this.#render(this.#rows[row]),
      canPick: (row) => this.#lineIn(row) !== null,
      pick: (row) => this.#pick(row),
    });
    this.element = this.#list.element;
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** Shows the line in focus. */
  show() {
    this.#revealed = new Set(this.#kernel.stack(this.#focus.line).slice(1));
    this.#layOut();
    if (this.#list.cursor >= 0) this.#list.reveal(this.#list.cursor);
  }

  /** The lines that the reader expanded. */
  get opened() {
    return [...this.#opened];
  }

  set opened(lines) {
    this.#opened = new Set(lines);
  }

  #layOut() {
    this.#rows = sourceRows(this.#kernel, (line) => this.#isOpen(line), this.#sources);
    const { line } = this.#focus;
    this.#list.cursor = line === null ? -1 : this.#rows.findIndex((_, row) => this.#lineIn(row) === line);
    this.#list.refresh(this.#rows.length);
    fill(this.#where, line !== null && `${this.#kernel.place(line)} in ${this.#kernel.bodyOf(line).name}`);
  }

  /** @param {number} row */
  #lineIn(row) {
    const content = this.#rows[row];
    return content.kind === "text" ? content.line : null;
  }

  /** @param {number} line */
  #isOpen(line) {
    return this.#opened.has(line) || this.#revealed.has(line);
  }

  /**
   * What the reader sees stays in place when they pick a line of it.
   * @param {number} row
   */
  #pick(row) {
    const line = this.#lineIn(row);
    this.#revealed.forEach((each) => this.#opened.add(each));
    if (line !== null) this.#focus.pickLine(line);
  }

  /** @param {Iterable<number>} lines */
  #setOpened(lines) {
    this.#opened = new Set(lines);
    const { line, index } = this.#focus;
    this.#revealed.clear();
    const inSight = this.#kernel.stack(line).findLast((each) => !this.#opened.has(each)) ?? line;
    if (inSight !== null && inSight !== line) this.#focus.pickLine(inSight, index);
    else this.#layOut();
    this.element.focus();
    this.#actions.onChange();
  }

  /** @param {number} line */
  #toggle(line) {
    const open = new Set([...this.#opened, ...this.#revealed]);
    if (!open.delete(line)) open.add(line);
    this.#setOpened(open);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { line, index } = this.#focus;
    if (line === null || event.target !== this.element) return;
    const { site } = this.#kernel.bodyOf(line);
    const { folded } = this.#kernel.lines[line];
    const hasInlined = this.#kernel.bodiesAt.has(line);
    const isOpen = hasInlined && this.#isOpen(line);
    const expand = () => {
      if (hasInlined && !isOpen) this.#toggle(line);
      else if (!hasInlined && folded !== null) this.#actions.toggleLibraries(folded);
      else this.#list.move(1);
    };
    const collapse = () => {
      if (isOpen) this.#toggle(line);
      else if (site !== null) this.#focus.pickLine(site, index);
    };
    dispatchKey(event, {
      Enter: () => (isOpen ? collapse() : (hasInlined || folded !== null) && expand()),
      ArrowRight: expand,
      ArrowLeft: collapse,
    });
  }

  /** @param {SourceRow} row */
  #render(row) {
    const { lines, unplaced } = this.#kernel;
    const line = row.kind === "text" ? row.line : null;
    const figures = row.kind === "unplaced" ? unplaced : line === null ? null : lines[line].figures;
    const [live, measured] = figureCells(this.#kernel, figures?.peak, figures?.stalls);
    const text = h("span", "text", this.#content(row));
    text.style.setProperty("--depth", String(Math.min(row.depth, DEEPEST_INDENT)));
    const classes = [`is-${row.kind}`, row.depth > 0 && "is-inlined", line !== null && "can-pick"];
    const gutter = h("span", "gutter", live, h("span", "at-peak", figures?.atPeak || ""), measured);
    return h("div", classes.filter(Boolean).join(" "), gutter, text);
  }

  /**
   * @param {SourceRow} row
   * @returns {Child}
   */
  #content(row) {
    switch (row.kind) {
      case "title":
        return this.#title(this.#kernel.bodies[row.body], row.depth);
      case "return":
        return h("span", "body-title faint", `back in ${this.#kernel.bodies[row.body].name}`);
      case "text":
        return [h("span", "line-number", row.number), this.#toggler(row.line), this.#text(row)];
      case "note": {
        const indent = this.#sourceLine(row)?.[1].match(/^\s*/)?.[0];
        return [h("span", "line-number"), this.#toggler(null), h("span", "", indent), this.#note(row.note)];
      }
      case "gap":
        return h("span", "line-number", "⋮");
      case "unplaced": {
        const { instructions } = this.#kernel.unplaced;
        const words = instructions
          ? `${counted(instructions, "instruction")} with no line`
          : "samples at no known instruction";
        return h("i", "faint", " ", words);
      }
      case "space":
        return null;
    }
  }

  /** @param {PageNote} note */
  #note({ tone, text, detail, index }) {
    const label = [h("b", "", `${NOTE_SIGNS[tone]} ${text}`), detail && h("span", "faint", `  ${detail}`)];
    const title = [text, detail].filter(Boolean).join("\n");
    if (index === null) return h("span", { className: `note ${tone}`, title }, label);
    const link = button(`note ${tone}`, label, () => this.#focus.pickInstruction(index), title);
    return Object.assign(link, { tabIndex: -1 });
  }

  /**
   * @param {PageBody} body
   * @param {number} depth
   */
  #title(body, depth) {
    const facts = [
      body.guessedPath ?? body.file,
      depth > DEEPEST_INDENT && `inlined ${depth} deep`,
      body.isLibrary && "library code",
      this.#sources ? !this.#sources.has(body.path) && "source not found" : "source left out",
    ];
    const said = h("span", { className: "faint", title: body.path }, facts.filter(Boolean).join(" · "));
    return h("span", "body-title", h("b", "", body.name), said);
  }

  /** @param {number | null} line */
  #toggler(line) {
    if (line === null) return h("span", "toggler");
    if (this.#kernel.bodiesAt.has(line)) {
      const toggler = button("toggler", "", () => this.#toggle(line), "Show or hide what is inlined here");
      return Object.assign(toggler, { tabIndex: -1, ariaExpanded: String(this.#isOpen(line)) });
    }
    const { folded } = this.#kernel.lines[line];
    if (folded === null) return h("span", "toggler");
    const open = () => this.#actions.toggleLibraries(folded);
    return Object.assign(
      button("toggler is-library", "", open, "Open the library code that is inlined here"),
      { tabIndex: -1 },
    );
  }

  /** @param {{body: number, number: number}} row */
  #sourceLine({ body, number }) {
    return this.#sources?.get(this.#kernel.bodies[body].path)?.get(number);
  }

  /**
   * Without the text, the names of what is inlined are the best there is.
   * @param {{body: number, number: number, line: number | null}} row
   */
  #text(row) {
    const source = this.#sourceLine(row);
    if (source) return h("code", "", highlighted(source));
    const { bodies, lines } = this.#kernel;
    if (row.line === null) return null;
    const inlined = this.#kernel.bodiesAt.get(row.line)?.map((body) => bodies[body].name) ?? [];
    return h(
      "i",
      "faint",
      [counted(lines[row.line].figures.instructions, "instruction"), ...inlined].join(", "),
    );
  }
}

/** @param {PageSourceLine} line */
function highlighted([, text, highlights]) {
  const pieces = highlights.map(([start, end, kind], position) => [
    text.slice(highlights[position - 1]?.[1] ?? 0, start),
    h("span", `syntax-${kind}`, text.slice(start, end)),
  ]);
  return [pieces, text.slice(highlights.at(-1)?.[1] ?? 0)];
}
