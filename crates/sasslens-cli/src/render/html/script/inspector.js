// Everything about what is in focus: the values that are live there, its stalls and its stack.

import { badge, button, fill, h, meter } from "./dom.js";
import { counted, highest, sum } from "./format.js";
import { instructionText } from "./sass-pane.js";

/** A longer list waits behind a button, so that it does not push the others out of sight. */
const SHOWN = { values: 5, reasons: 4, stack: 4, spilled: 3, frame: 3 };

export class Inspector {
  element = h("aside", { className: "card inspector", ariaLabel: "The instruction in focus", tabIndex: -1 });
  #kernel;
  #focus;
  #showLiveRange;
  /** @type {Set<string>} The lists that the reader wants whole. */
  #expanded = new Set();

  /**
   * @param {import("./kernel.js").Kernel} kernel
   * @param {import("./focus.js").Focus} focus
   * @param {(value: PageValue | null) => void} showLiveRange
   */
  constructor(kernel, focus, showLiveRange) {
    this.#kernel = kernel;
    this.#focus = focus;
    this.#showLiveRange = showLiveRange;
  }

  show() {
    const { index } = this.#focus;
    if (index === null) {
      fill(this.element, h("p", "empty", "There is no instruction here that can run."));
      return;
    }
    const { row, details } = this.#kernel;
    /** @type {[string, Child][]} */
    const sections = [
      ["Values in the registers", this.#values(index)],
      [this.#stallsTitle(), this.#stalls()],
      ["Where", this.#stack(index)],
      ["Spilled values", this.#memory("spilled", details.spilled)],
      ["Stack frame", this.#memory("frame", details.stack)],
      ["Allocation", this.#allocation(index)],
      ["Stalls of the whole kernel", details.stalls && this.#reasons(details.stalls)],
      ["Full name", row.fullName !== row.name && h("code", "faint", row.fullName)],
    ];
    const shown = sections.map(
      ([title, content]) => content && h("section", "", h("h3", "", title), content),
    );
    fill(this.element, this.#heading(index), shown);
  }

  /**
   * @param {number} index
   * @param {Child} label
   */
  #jump(index, label = this.#kernel.placeOf(index)) {
    return button("link", label, () => this.#focus.pickInstruction(index));
  }

  /**
   * The first items of a list, and a row that brings the rest or takes them away again.
   * @template Item
   * @param {keyof SHOWN} name
   * @param {Item[]} items
   * @param {(item: Item) => HTMLElement} render
   * @param {(rest: Item[], more: (label: string) => HTMLElement) => Child} renderRest
   */
  #list(name, items, render, renderRest) {
    const toggle = (/** @type {string} */ label) =>
      button("link", label, () => {
        if (!this.#expanded.delete(name)) this.#expanded.add(name);
        this.show();
      });
    if (items.length <= SHOWN[name] + 1) return h("ul", name, items.map(render));
    if (this.#expanded.has(name))
      return h("ul", `${name} is-whole`, items.map(render), h("li", "fewer", toggle("Show fewer")));
    const rest = h("li", "", renderRest(items.slice(SHOWN[name]), toggle));
    return h("ul", name, items.slice(0, SHOWN[name]).map(render), rest);
  }

  /** @param {number} index */
  #heading(index) {
    const { code, peak, callAt, details, lineAt } = this.#kernel;
    const live = code.live[index];
    const called = callAt.get(index);
    const count = live !== null ? `${live} live` : details.undecoded ? "Live count unknown" : "Never runs";
    const shown = code.nvdisasm?.[index];
    const facts = [
      lineAt[index] !== null && this.#kernel.placeOf(index),
      this.#kernel.address(index),
      !called && live !== null && shown !== undefined && shown !== live && `nvdisasm shows ${shown}`,
      code.executed && `ran ${counted(code.executed[index], "time")}`,
    ];
    return h(
      "header",
      "",
      h("h2", "", count, live !== null && live === peak && badge("plain", "◆ the peak")),
      h("p", "faint", facts.filter(Boolean).join(" · ")),
      h("code", "instruction", instructionText(code.text[index])),
      called && h("p", "callout", h("b", "", `Call: ${called.call.title}`), called.site.arithmetic),
    );
  }

  /** @param {number} index */
  #values(index) {
    const live = this.#kernel.code.live[index];
    if (live === null) return null;
    const values = this.#kernel.valuesAt(index);
    if (!values) {
      const nearest = highest(this.#kernel.details.points, (point) => -Math.abs(point - index));
      return h(
        "p",
        "faint",
        "To keep this page small, it has the values at this function’s high points and calls only. ",
        nearest !== null && ["The nearest is ", this.#jump(nearest, this.#kernel.address(nearest)), "."],
      );
    }
    return this.#list(
      "values",
      values,
      (value) => this.#value(value, live),
      (rest, more) => {
        const count = sum(rest.map((value) => value.count));
        return [meter("live", count, count / live), more(`in ${counted(rest.length, "other value")}`)];
      },
    );
  }

  /**
   * @param {PageValue} value
   * @param {number} live
   */
  #value(value, live) {
    const { name, isVariable, isCallee, count, registers, origin, def, reason, until, lastUse } = value;
    const fact = (/** @type {string | null} */ words, /** @type {number | null} */ index) =>
      words &&
      h("p", { className: "faint", title: words }, index === null ? words : this.#jump(index, words));
    const title = h(
      "p",
      "value-name",
      h("span", { className: isVariable ? "variable" : "", title: name }, name),
      h("code", { className: "registers faint", title: registers }, registers),
    );
    const holding = [reason, until].filter(Boolean).join(" and ");
    const item = h(
      "li",
      "",
      meter(isCallee ? "call" : "live", count, count / live),
      h("div", "", title, fact(origin, def), fact(holding, lastUse)),
    );
    if (lastUse === null) return item;
    for (const type of ["pointerenter", "focusin"])
      item.addEventListener(type, () => this.#showLiveRange(value));
    for (const type of ["pointerleave", "focusout"])
      item.addEventListener(type, () => this.#showLiveRange(null));
    return item;
  }

  /**
   * @param {"spilled" | "frame"} list
   * @param {PageMemory[]} parts
   */
  #memory(list, parts) {
    if (parts.length === 0) return null;
    const total = sum(parts.map(({ bytes }) => bytes));
    const size = (/** @type {number} */ bytes) => meter("call", [bytes, " B"], bytes / total);
    return this.#list(
      list,
      parts,
      ({ bytes, name, detail }) =>
        h("li", "", size(bytes), h("div", "", name, detail && h("p", "faint", detail))),
      (rest, more) => [size(sum(rest.map(({ bytes }) => bytes))), more(counted(rest.length, "other"))],
    );
  }

  #stallsTitle() {
    const { scope, node } = this.#focus;
    if (node !== null) return `Stalls in ${this.#kernel.nodes[node].name}`;
    return scope === "line" ? "Stalls on this line" : "Stalls at this instruction";
  }

  #stalls() {
    if (this.#kernel.samples === null) return null;
    const stalls = this.#focus.stalls();
    if (!stalls) return h("p", "faint", "Never sampled.");
    return [
      h("p", "faint", `${counted(stalls.samples, "sample")}, ${stalls.share} of the kernel’s`),
      this.#reasons(stalls),
      stalls.waits.map(({ text, index }) => h("p", "wait", index === null ? text : this.#jump(index, text))),
    ];
  }

  /** @param {PageStalls} stalls */
  #reasons({ reasons, samples }) {
    const { meanings } = this.#kernel.details;
    return this.#list(
      "reasons",
      reasons,
      (reason) =>
        h(
          "li",
          { title: meanings[reason.name] ?? "" },
          meter("samples", reason.share, reason.samples / samples),
          h("div", "", reason.words, h("code", "registers faint", reason.name)),
        ),
      (rest, more) => [h("span", ""), more(counted(rest.length, "rarer reason"))],
    );
  }

  /** @param {number} index */
  #stack(index) {
    const kernel = this.#kernel;
    const routine = kernel.routineOf(index);
    /** @type {Child[]} */
    const entries = kernel.stack(kernel.lineAt[index]).map((line, depth) => {
      const pick = button("link", kernel.place(line), () => this.#focus.pickLine(line, index));
      return [depth > 0 && "inlined at ", pick, " in ", h("code", "", kernel.bodyOf(line).name)];
    });
    if (entries.length === 0)
      entries.push(["no line, in ", h("code", "", kernel.details.routines[routine][0])]);
    for (const call of kernel.details.calls) {
      if (routine > 0 && call.routines.includes(routine))
        entries.push(["called from ", this.#jump(call.sites[0].index)]);
    }
    return this.#list(
      "stack",
      entries,
      (entry) => h("li", "", entry),
      (rest, more) => more(counted(rest.length, "other place")),
    );
  }

  /** @param {number} index */
  #allocation(index) {
    const { details, code, peak } = this.#kernel;
    if (details.allocation.length === 0 || code.live[index] !== peak) return null;
    const total = sum(details.allocation.map(([registers]) => registers));
    const shares = details.allocation.map(([registers, reason]) =>
      h("li", "", meter("live", registers, registers / total), h("div", "", reason)),
    );
    return [h("p", "faint", `${counted(total, "register")} for each thread`), h("ul", "reasons", shares)];
  }
}
