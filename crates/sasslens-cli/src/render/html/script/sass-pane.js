// The instructions in the order of their addresses.

import { figureCells, figureTitles } from "./cells.js";
import { badge, button, fill, h } from "./dom.js";
import { counted, hex } from "./format.js";
import { VirtualList, columnTitle } from "./list.js";

const OWN_TEXT =
  "nvdisasm was not run, so an instruction shows the registers that it writes <- those that it reads";

export class SassPane {
  #kernel;
  #focus;
  #list;
  /** @type {(number | string)[]} Instructions, with the name of each callee before its own. */
  #rows;
  /** @type {Set<number>} */
  #marked = new Set();
  #position = h("span", "");
  #stepper = h(
    "span",
    "stepper",
    this.#position,
    button("small", "↑", () => this.#focus.stepMarked(-1), "The previous marked instruction (N)"),
    button("small", "↓", () => this.#focus.stepMarked(1), "The next marked instruction (n)"),
  );

  /**
   * @param {import("./kernel.js").Kernel} kernel
   * @param {import("./focus.js").Focus} focus
   */
  constructor(kernel, focus) {
    this.#kernel = kernel;
    this.#focus = focus;
    const callees = new Map(kernel.details.routines.slice(1).map(([name, first]) => [first, name]));
    this.#rows = kernel.code.text.flatMap((_, index) =>
      callees.has(index) ? [callees.get(index) ?? "", index] : index,
    );
    const title = kernel.details.hasNvdisasmText
      ? columnTitle("", "SASS")
      : columnTitle("", "SASS, registers only", OWN_TEXT);
    this.#list = new VirtualList({
      name: "sass",
      label: "Instructions",
      rowHeight: 20,
      header: [h("span", "gutter", figureTitles(kernel)), h("span", "text", title, this.#stepper)],
      render: (row) => this.#render(this.#rows[row]),
      canPick: (row) => typeof this.#rows[row] === "number",
      pick: (row) => focus.pickInstruction(Number(this.#rows[row])),
    });
    this.element = this.#list.element;
  }

  /** Shows the instruction in focus. */
  show() {
    const { index, marked } = this.#focus;
    this.#marked = new Set(marked);
    this.#list.cursor = index === null ? -1 : this.#rows.indexOf(index);
    this.#list.refresh(this.#rows.length);
    if (this.#list.cursor >= 0) this.#list.reveal(this.#list.cursor);
    this.#stepper.hidden = marked.length < 2;
    const position = marked.indexOf(index ?? -1) + 1;
    fill(this.#position, position > 0 && `${position} of `, `${marked.length} marked`);
  }

  /** @param {number | string} index */
  #render(index) {
    const kernel = this.#kernel;
    if (typeof index === "string") {
      const title = h("span", "body-title", h("b", "", index), h("span", "faint", "called"));
      return h(
        "div",
        "is-title",
        h("span", "gutter", figureCells(kernel, undefined)),
        h("span", "text", title),
      );
    }
    const { text, live, stalls, executed } = kernel.code;
    const site = kernel.callAt.get(index)?.site;
    const access = kernel.accessAt.get(index);
    const ran = executed ? `\nRan ${counted(executed[index], "time")}` : "";
    const times = executed && `, ran ${executed[index]}×`;
    return h(
      "div",
      { className: this.#marked.has(index) ? "can-pick is-marked" : "can-pick", title: text[index] + ran },
      h("span", "gutter", figureCells(kernel, live[index], stalls?.[index])),
      h("span", "offset", hex(kernel.offsets[index])),
      h("code", "text", instructionText(text[index])),
      site && badge("notable", [site.isSpike ? "▼ spike" : "▽ call", times]),
      access && badge(access.isSpill ? "bad" : "plain", [access.words, times]),
      h("span", "place", kernel.lineAt[index] !== null && kernel.placeOf(index)),
    );
  }
}

/** @param {string} text */
export function instructionText(text) {
  const [, guard, mnemonic, rest] = text.match(/^(@\S+ )?([A-Z][^ .]*)?(.*)$/s) ?? [];
  return [guard && h("span", "syntax-n", guard), h("span", "syntax-k", mnemonic), rest];
}
