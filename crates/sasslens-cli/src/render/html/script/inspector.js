// Everything about the instruction in focus: the values that are live there, its stack and its stalls.

import { badge, button, fill, h, meter } from "./dom.js";
import { counted, highest, percent, samplesIn, sum } from "./format.js";
import { instructionText } from "./sass-pane.js";

const WAITS_SHOWN = 4;
const CALLERS_SHOWN = 8;

export class Inspector {
  element = h("aside", { className: "card inspector", ariaLabel: "The instruction in focus" });
  #kernel;
  #focus;
  #showLife;

  /**
   * @param {import("./kernel.js").Kernel} kernel
   * @param {import("./focus.js").Focus} focus
   * @param {(value: Value | null) => void} showLife
   */
  constructor(kernel, focus, showLife) {
    this.#kernel = kernel;
    this.#focus = focus;
    this.#showLife = showLife;
  }

  show() {
    const { index } = this.#focus;
    if (index === null) {
      fill(this.element, h("p", "empty", "This line has no instruction that can run."));
      return;
    }
    const { row, details, samples } = this.#kernel;
    /** @type {[string, Child][]} */
    const sections = [
      ["Values in the registers", this.#values(index)],
      [this.#focus.isLine ? "Stalls on this line" : "Stalls at this instruction", this.#stalls(index)],
      ["Where", this.#stack(index)],
      ["Allocation", this.#allocation(index)],
      [
        "Stalls of the whole kernel",
        Boolean(samples) && details.sampled && this.#reasons(details.sampled.total),
      ],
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

  /** @param {number} index */
  #heading(index) {
    const { code, row, callAt, details } = this.#kernel;
    const [live, called] = [code.live[index], callAt.get(index)];
    const count = live !== null ? `${live} live` : details.undecoded ? "Live count unknown" : "Never runs";
    const shown = code.nvdisasm?.[index];
    const facts = [
      code.line[index] !== null && this.#kernel.placeOf(index),
      this.#kernel.address(index),
      !called && live !== null && shown !== undefined && shown !== live && `nvdisasm shows ${shown}`,
      code.executed && `ran ${counted(code.executed[index], "time")}`,
    ];
    return h(
      "header",
      "",
      h("h2", "", count, live !== null && live === row.peak && badge("plain", "◆ the peak")),
      h("p", "faint", facts.filter(Boolean).join(" · ")),
      h("code", "instruction", instructionText(code.text[index])),
      called && h("p", "callout", h("b", "", `Call: ${called.call.title}`), called.site.arithmetic),
    );
  }

  /** @param {number} index */
  #values(index) {
    const { details, code } = this.#kernel;
    const values = this.#kernel.valuesAt(index);
    if (code.live[index] === null) return null;
    if (values)
      return h(
        "ul",
        "values",
        values.map((value) => this.#value(value, code.live[index] ?? 1)),
      );
    const nearest = highest(details.points, (point) => -Math.abs(point - index));
    return h(
      "p",
      "faint",
      "To keep this page small, it has the values at this function’s high points and calls only. ",
      nearest !== null && ["The nearest is ", this.#jump(nearest, this.#kernel.address(nearest)), "."],
    );
  }

  /**
   * @param {Value} value
   * @param {number} live
   */
  #value(value, live) {
    const { kind, name, origin, count, registers, made, lastUse } = value;
    const [, place, inside] = origin?.match(/^\((.*?:\d+)(.*)\)$/s) ?? [];
    const facts = [
      made !== null &&
        kind !== "callee" && [!place && "made at ", this.#jump(made, place), inside, lastUse && ", "],
      lastUse && ["until ", this.#jump(lastUse[0], lastUse[1] ?? undefined)],
    ];
    const item = h(
      "li",
      "",
      meter(kind === "callee" ? "call" : "live", count, count / live),
      h(
        "div",
        "",
        h("span", kind === "variable" ? "variable" : "", name),
        h("code", { className: "registers faint", title: registers }, registers),
        h("p", "faint", facts),
      ),
    );
    if (!lastUse) return item;
    for (const type of ["pointerenter", "focusin"]) item.addEventListener(type, () => this.#showLife(value));
    for (const type of ["pointerleave", "focusout"]) item.addEventListener(type, () => this.#showLife(null));
    return item;
  }

  /** @param {number} index */
  #stalls(index) {
    const { details, code } = this.#kernel;
    const { line, isLine, marked } = this.#focus;
    if (!code.stalls) return null;
    const stalls = isLine && line !== null ? details.lines[line].figures.stalls : code.stalls[index];
    const samples = samplesIn(stalls);
    if (samples === 0) return h("p", "faint", "Never sampled.");
    return [
      h("p", "faint", `${counted(samples, "sample")}, ${this.#kernel.share(samples)} of the kernel’s`),
      this.#reasons(stalls),
      this.#waits(new Set(isLine ? marked : [index])),
    ];
  }

  /** @param {Stalls} stalls */
  #reasons(stalls) {
    const [{ reasons }, samples] = [this.#kernel, samplesIn(stalls)];
    const reason = (/** @type {[string, number]} */ [name, count]) =>
      h(
        "li",
        { title: [name, reasons.get(name)?.meaning].filter(Boolean).join(": ") },
        meter("samples", percent(count, samples), count / samples),
        h("div", "", reasons.get(name)?.words ?? name, h("code", "registers faint", name)),
      );
    const ranked = Object.entries(stalls).sort(([, a], [, b]) => b - a);
    const rare = ranked.filter(([, count]) => count < samples / 100);
    const rest = sum(rare.map(([, count]) => count));
    const others = [
      meter("samples", percent(rest, samples), rest / samples),
      counted(rare.length, "rare reason"),
    ];
    const title = rare.map(([name, count]) => `${name}: ${count}`).join("\n");
    return h(
      "ul",
      "reasons",
      ranked.slice(0, ranked.length - rare.length).map(reason),
      rare.length > 0 && h("li", { className: "faint", title }, others),
    );
  }

  /** @param {Set<number>} waiters */
  #waits(waiters) {
    const waits = this.#kernel.details.sampled?.waits.filter((wait) => waiters.has(wait.waiter)) ?? [];
    const groups = Map.groupBy(waits, (wait) => `${wait.what} ${this.#kernel.placeOf(wait.producer)}`);
    return [...groups.values()]
      .map((group) => ({ wait: group[0], samples: sum(group.map((wait) => wait.samples)) }))
      .sort((a, b) => b.samples - a.samples)
      .slice(0, WAITS_SHOWN)
      .map(({ wait, samples }) =>
        h(
          "p",
          "",
          `${counted(samples, "sample waits", "samples wait")} for a ${wait.what} at `,
          this.#jump(wait.producer),
        ),
      );
  }

  /** @param {number} index */
  #stack(index) {
    const kernel = this.#kernel;
    const frames = kernel.stack(kernel.code.line[index]).map((line, depth) => {
      const pick = button("link", kernel.place(line), () => this.#focus.pickLine(line, index));
      return h("li", "", depth > 0 && "inlined at ", pick, " in ", h("code", "", kernel.bodyOf(line).name));
    });
    const routine = kernel.routineOf(index);
    const [name] = kernel.details.routines[routine];
    const callers = kernel.details.calls.filter((call) => routine > 0 && call.routine === routine);
    return h(
      "ul",
      "stack",
      frames.length > 0 ? frames : h("li", "", "no line, in ", h("code", "", name)),
      callers
        .slice(0, CALLERS_SHOWN)
        .map((call) => h("li", "", "called from ", this.#jump(call.sites[0].index))),
      callers.length > CALLERS_SHOWN &&
        h("li", "", `and ${counted(callers.length - CALLERS_SHOWN, "other place")}`),
    );
  }

  /** @param {number} index */
  #allocation(index) {
    const { details, code, row } = this.#kernel;
    if (details.allocation.length === 0 || code.live[index] !== row.peak) return null;
    const total = sum(details.allocation.map((share) => share.registers));
    const shares = details.allocation.map(({ registers, reason }) =>
      h("li", "", meter("live", registers, registers / total), h("div", "", reason)),
    );
    return [h("p", "faint", `${counted(total, "register")} for each thread`), h("ul", "reasons", shares)];
  }
}
