// The tree of inlined and called functions: a flame graph, and the same as a table.

import { figureCells, figureTitles, libraryButton } from "./cells.js";
import { button, dispatchKey, fill, h, unknown } from "./dom.js";
import { counted } from "./format.js";
import { VirtualList, columnTitle } from "./list.js";

const LEVEL_HEIGHT = 24;
/** Narrower boxes appear on zooming in. */
const NARROWEST = 0.002;

/**
 * @typedef {object} Measure
 * @property {string} label
 * @property {string} meaning
 * @property {(figures: PageFigures) => number} of
 * @property {(figures: PageFigures) => string} words
 */

/** @typedef {{measure: string, top: number}} FlameState */

/** @type {Measure[]} */
const MEASURES = [
  {
    label: "Instructions",
    meaning: "its instructions",
    of: (figures) => figures.instructions,
    words: (figures) => String(figures.instructions),
  },
  {
    label: "Registers",
    meaning: "the registers that it fills and that are live at the kernel’s peak",
    of: (figures) => figures.atPeak,
    words: (figures) => counted(figures.atPeak, "register"),
  },
  {
    label: "Samples",
    meaning: "its samples",
    of: (figures) => figures.stalls?.samples ?? 0,
    words: (figures) => figures.stalls?.share ?? "",
  },
];

export class FlameGraph {
  #kernel;
  #focus;
  #onChange;
  #measure;
  #choices;
  #children;
  /** @type {VirtualList} */
  #list;
  /** The node that has the full width. */
  #top = 0;
  /** @type {{node: number, depth: number}[]} Empty until the graph is first shown. */
  #rows = [];
  #boxes = h("div", "boxes");
  #caption = h("span", "faint");

  /**
   * @param {import("./kernel.js").Kernel} kernel
   * @param {import("./focus.js").Focus} focus
   * @param {{showCode: () => void, onChange: () => void, toggleLibraries: () => void}} actions
   */
  constructor(kernel, focus, { showCode, onChange, toggleLibraries }) {
    const { nodes } = kernel;
    const measures = MEASURES.filter((measure, position) => position === 0 || measure.of(nodes[0].total) > 0);
    this.#kernel = kernel;
    this.#focus = focus;
    this.#onChange = onChange;
    this.#measure = measures.find(({ label }) => label === "Samples") ?? measures[0];
    this.#children = Map.groupBy(nodes.keys(), (node) => nodes[node].parent);
    this.#choices = new Map(
      measures.map((each) => [each, button("", each.label, () => this.#draw(each, this.#top))]),
    );
    const counts = ["Instr.", "Self", "At peak", "Spills", "Calls"].map((title) =>
      columnTitle("count", title),
    );
    this.#list = new VirtualList({
      name: "tree",
      label: "Inlined and called functions",
      rowHeight: 22,
      header: [
        h("span", "gutter", figureTitles(kernel), counts),
        columnTitle("text", "Function, and what is inlined into it"),
      ],
      render: (row) => this.#renderRow(row, showCode),
      pick: (row) => focus.pickFunction(this.#rows[row].node),
    });
    this.#list.element.addEventListener("keydown", (event) => dispatchKey(event, { Enter: showCode }));
    const choices = h("span", { className: "segments", role: "group", ariaLabel: "Width" }, [
      ...this.#choices.values(),
    ]);
    this.element = h(
      "div",
      "inlining",
      h("div", "toolbar", choices, this.#caption, h("span", "tools", libraryButton(kernel, toggleLibraries))),
      h("div", "flame", this.#boxes),
      this.#list.element,
    );
  }

  /** Shows the function in focus. */
  show() {
    if (this.#rows.length === 0) this.#draw(this.#measure, this.#top);
    this.#markPicked();
    if (this.#list.cursor >= 0) this.#list.reveal(this.#list.cursor);
  }

  /** @returns {FlameState} */
  state() {
    return { measure: this.#measure.label, top: this.#top };
  }

  /** @param {FlameState} state */
  restore({ measure, top }) {
    this.#measure = [...this.#choices.keys()].find(({ label }) => label === measure) ?? this.#measure;
    this.#top = top < this.#kernel.nodes.length ? top : 0;
  }

  #markPicked() {
    this.#list.cursor = this.#rows.findIndex(({ node }) => node === this.#focus.node);
    this.#list.refresh(this.#rows.length);
  }

  /**
   * @param {Measure} measure
   * @param {number} wanted
   */
  #draw(measure, wanted) {
    const { nodes } = this.#kernel;
    const size = (/** @type {number} */ node) => measure.of(nodes[node].total);
    this.#measure = measure;
    this.#top = size(wanted) > 0 ? wanted : 0;
    this.#choices.forEach((choice, each) => (choice.ariaPressed = String(each === measure)));
    fill(
      this.#caption,
      `A box is as wide as ${measure.meaning}, and stronger for a higher peak. Click one to zoom.`,
    );

    const ancestors = [];
    for (let node = nodes[this.#top].parent; node !== null; node = nodes[node].parent)
      ancestors.unshift(node);
    const boxes = ancestors.map((node, level) => this.#box(node, level, 0, 1));
    let levels = 1;
    this.#rows = [];
    const descend = (/** @type {number} */ node, /** @type {number} */ depth, /** @type {number} */ left) => {
      const width = size(node) / size(this.#top);
      this.#rows.push({ node, depth });
      if (width >= NARROWEST) {
        boxes.push(this.#box(node, ancestors.length + depth, left, width));
        levels = Math.max(levels, ancestors.length + depth + 1);
      }
      for (const child of this.#children.get(node)?.toSorted((a, b) => size(b) - size(a)) ?? []) {
        descend(child, depth + 1, left);
        left += size(child) / size(this.#top);
      }
    };
    descend(this.#top, 0, 0);
    fill(this.#boxes, boxes).style.height = `${levels * LEVEL_HEIGHT}px`;
    this.#markPicked();
    this.#onChange();
  }

  /** @param {PageNode} node */
  #name({ kind, name }) {
    return kind === "called" ? `call: ${name}` : name;
  }

  /**
   * @param {number} node
   * @param {number} level
   * @param {number} left
   * @param {number} width
   */
  #box(node, level, left, width) {
    const content = this.#kernel.nodes[node];
    const amount = this.#measure.words(content.total);
    const title = [
      this.#name(content),
      content.site && `at ${content.site}`,
      `${this.#measure.label}: ${amount}`,
    ];
    const zoom = () => {
      this.#draw(this.#measure, node);
      this.#focus.pickFunction(node);
      this.#list.element.focus();
    };
    const name = width < 0.12 ? this.#name(content).replace(/\w+::/g, "") : this.#name(content);
    const label = width > 0.02 && [name, h("span", "amount", amount)];
    const box = button(`box ${content.kind}`, label, zoom, title.filter(Boolean).join("\n"));
    box.classList.toggle("is-above", node < this.#top);
    box.style.setProperty("--heat", String(((content.total.peak ?? 0) / (this.#kernel.peak || 1)) ** 2));
    box.tabIndex = width > 0.05 ? 0 : -1;
    Object.assign(box.style, {
      top: `${level * LEVEL_HEIGHT}px`,
      left: `${100 * left}%`,
      width: `${100 * width}%`,
    });
    return box;
  }

  /**
   * @param {number} row
   * @param {() => void} showCode
   */
  #renderRow(row, showCode) {
    const { node, depth } = this.#rows[row];
    const content = this.#kernel.nodes[node];
    const { total, ownInstructions, site, copies } = content;
    const calls = this.#kernel.row.calls === null ? null : total.calls;
    const atPeak = total.peak === null && total.instructions > 0 ? null : total.atPeak;
    const counts = [total.instructions, ownInstructions, atPeak, total.spills, calls].map((count) =>
      h("span", "count", count === null ? unknown() : count > 0 && count),
    );
    const text = h(
      "span",
      "text",
      h("code", content.kind, this.#name(content)),
      h("span", "faint", site, copies > 1 && ` × ${copies}`),
      row === this.#list.cursor && button("small", "Show code", showCode),
    );
    text.style.setProperty("--depth", String(depth));
    return h(
      "div",
      "can-pick",
      h("span", "gutter", figureCells(this.#kernel, total.peak, total.stalls), counts),
      text,
    );
  }
}
