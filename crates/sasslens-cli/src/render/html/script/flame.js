// The tree of inlined and called functions: a flame graph, and the same as a table.

import { figureCells, figureTitles } from "./cells.js";
import { button, dispatchKey, fill, h, unknown } from "./dom.js";
import { counted, grouped, samplesIn } from "./format.js";
import { VirtualList, columnTitle } from "./list.js";

const LEVEL_HEIGHT = 24;
/** Narrower boxes appear on zooming in. */
const NARROWEST = 0.002;

/**
 * @typedef {object} Measure
 * @property {string} label
 * @property {string} meaning
 * @property {(figures: Figures) => number} of
 * @property {(amount: number) => string} words
 */

/**
 * @param {import("./kernel.js").Kernel} kernel
 * @returns {Measure[]}
 */
function measuresOf(kernel) {
  /** @type {Measure[]} */
  const all = [
    { label: "Instructions", meaning: "its instructions", of: (each) => each.instructions, words: grouped },
    {
      label: "Registers",
      meaning: "the registers that it fills and that are live at the kernel’s peak",
      of: (each) => each.atPeak,
      words: (amount) => counted(amount, "register"),
    },
    {
      label: "Samples",
      meaning: "its samples",
      of: (each) => samplesIn(each.stalls),
      words: (amount) => kernel.share(amount),
    },
  ];
  return all.filter((measure, position) => position === 0 || measure.of(kernel.details.tree[0].total) > 0);
}

export class FlameGraph {
  #kernel;
  #focus;
  #measure;
  #choices;
  #children;
  /** @type {VirtualList} */
  #list;
  /** The node that has the full width. */
  #top = 0;
  /** @type {{node: number, depth: number}[]} */
  #rows = [];
  #boxes = h("div", "boxes");
  #caption = h("span", "faint");

  /**
   * @param {import("./kernel.js").Kernel} kernel
   * @param {import("./focus.js").Focus} focus
   * @param {() => void} showCode
   */
  constructor(kernel, focus, showCode) {
    const [{ tree }, measures] = [kernel.details, measuresOf(kernel)];
    this.#kernel = kernel;
    this.#focus = focus;
    this.#measure = measures.find(({ label }) => label === "Samples") ?? measures[0];
    this.#children = Map.groupBy(tree.keys(), (node) => tree[node].parent);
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
      pick: (row) => this.#pick(this.#rows[row].node),
    });
    this.#list.element.addEventListener("keydown", (event) => dispatchKey(event, { Enter: showCode }));
    const choices = h("span", { className: "segments", role: "group", ariaLabel: "Width" }, [
      ...this.#choices.values(),
    ]);
    this.element = h(
      "div",
      "inlining",
      h("div", "toolbar", choices, this.#caption),
      h("div", "flame", this.#boxes),
      this.#list.element,
    );
    this.#draw(this.#measure, 0);
  }

  /**
   * @param {Measure} measure
   * @param {number} wanted
   */
  #draw(measure, wanted) {
    const { tree } = this.#kernel.details;
    const size = (/** @type {number} */ node) => measure.of(tree[node].total);
    this.#measure = measure;
    this.#top = size(wanted) > 0 ? wanted : 0;
    this.#choices.forEach((choice, each) => (choice.ariaPressed = String(each === measure)));
    fill(
      this.#caption,
      `A box is as wide as ${measure.meaning}, and stronger for a higher peak. Click one to zoom.`,
    );

    const ancestors = [];
    for (let node = tree[this.#top].parent; node !== null; node = tree[node].parent) ancestors.unshift(node);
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
    this.#list.cursor = -1;
    this.#list.refresh(this.#rows.length);
  }

  /** @param {TreeNode} node */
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
    const content = this.#kernel.details.tree[node];
    const amount = this.#measure.words(this.#measure.of(content.total));
    const title = [
      this.#name(content),
      content.site && `at ${content.site}`,
      `${this.#measure.label}: ${amount}`,
    ];
    const zoom = () => {
      this.#draw(this.#measure, node);
      this.#pick(node);
      this.#list.element.focus();
    };
    const name = width < 0.12 ? this.#name(content).replace(/\w+::/g, "") : this.#name(content);
    const label = width > 0.02 && [name, h("span", "amount", amount)];
    const box = button(`box ${content.kind}`, label, zoom, title.filter(Boolean).join("\n"));
    box.classList.toggle("is-above", node < this.#top);
    box.style.setProperty("--heat", String(((content.total.peak ?? 0) / (this.#kernel.row.peak || 1)) ** 2));
    box.tabIndex = width > 0.05 ? 0 : -1;
    Object.assign(box.style, {
      top: `${level * LEVEL_HEIGHT}px`,
      left: `${100 * left}%`,
      width: `${100 * width}%`,
    });
    return box;
  }

  /**
   * A helper of the compiler has no source, so its call stands for it.
   * @param {number} node
   */
  #pick(node) {
    const { body, name, site } = this.#kernel.details.tree[node];
    const calls = this.#kernel.details.calls.filter((call) => call.title.startsWith(name));
    const call = calls.find(({ sites }) => this.#kernel.placeOf(sites[0].index) === site) ?? calls[0];
    this.#list.cursor = this.#rows.findIndex((row) => row.node === node);
    this.#list.refresh();
    this.#list.reveal(this.#list.cursor);
    if (body !== null) this.#focus.pickBody(body);
    else if (call) this.#focus.pickInstruction(call.sites[0].index);
  }

  /**
   * @param {number} row
   * @param {() => void} showCode
   */
  #renderRow(row, showCode) {
    const { node, depth } = this.#rows[row];
    const content = this.#kernel.details.tree[node];
    const { total, own, site, copies } = content;
    const calls = this.#kernel.row.calls === null ? null : total.calls;
    const atPeak = total.peak === null && total.instructions > 0 ? null : total.atPeak;
    const counts = [total.instructions, own.instructions, atPeak, total.spills, calls].map((count) =>
      h("span", "count", count === null ? unknown() : count > 0 && grouped(count)),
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
