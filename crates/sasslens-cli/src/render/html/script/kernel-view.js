// One function: its chart, its code and the other panels, all following one focus.

import { callsPanel } from "./calls.js";
import { Chart } from "./chart.js";
import { h } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { Focus } from "./focus.js";
import { highest } from "./format.js";
import { Inspector } from "./inspector.js";
import { kernelLink } from "./links.js";
import { SassPane } from "./sass-pane.js";
import { SourcePane } from "./source-pane.js";
import { sideBySide } from "./split.js";
import { Tabs } from "./tabs.js";

export class KernelView {
  #kernel;
  #focus;
  #tabs;
  #source;
  #sass;
  #complaint = h("p", { className: "banner", role: "alert", hidden: true });

  /**
   * @param {import("./kernel.js").Kernel} kernel
   * @param {Sources | null} sources
   * @param {{heading: HTMLElement, findings: import("./tabs.js").Tab | null}} parts
   * @param {() => void} onChange Called when `link()` has changed.
   */
  constructor(kernel, sources, { heading, findings }, onChange) {
    const focus = new Focus(kernel);
    this.#kernel = kernel;
    this.#focus = focus;
    this.#source = kernel.details.lines.length > 0 ? new SourcePane(kernel, focus, sources) : null;
    this.#sass = new SassPane(kernel, focus);
    this.chart = new Chart(kernel, focus);
    const inspector = new Inspector(kernel, focus, (value) => this.chart.showLife(value));
    const showCode = () => {
      this.#tabs.show("code");
      (this.#source ?? this.#sass).element.focus();
    };
    const showInstruction = (/** @type {number} */ index) => {
      focus.pickInstruction(index);
      showCode();
    };
    const changed = () => {
      if (this.#tabs.current === "code") [this.#source, this.#sass].forEach((pane) => pane?.show());
      onChange();
    };
    this.#tabs = new Tabs(
      [
        { id: "code", label: this.#source ? "Source and SASS" : "SASS", make: () => this.#code() },
        { id: "inlines", label: "Inlining", make: () => new FlameGraph(kernel, focus, showCode).element },
        {
          id: "calls",
          label: "Calls",
          count: kernel.row.calls ?? undefined,
          make: () => callsPanel(kernel, showInstruction),
        },
        ...(findings ? [findings] : []),
      ],
      changed,
    );
    focus.follow(() => {
      this.#complaint.hidden = true;
      this.chart.show();
      inspector.show();
      changed();
    });
    const body = h("div", "workspace", this.chart.element, this.#tabs.element, inspector.element);
    this.element = h("section", "view kernel", heading, this.#complaint, body);
  }

  #code() {
    if (this.#source) return sideBySide(this.#source.element, this.#sass.element);
    const hint = h(
      "p",
      "hint faint",
      "This code has no line information. Compile with -lineinfo to see its source.",
    );
    return h("div", "alone", hint, this.#sass.element);
  }

  /**
   * Goes to what a link names, and by default to the peak.
   * @param {URLSearchParams} parts
   */
  open(parts) {
    const kernel = this.#kernel;
    const [at, place] = [parts.get("at"), parts.get("line")];
    const index = at === null ? -1 : kernel.offsets.indexOf(parseInt(at, 16));
    const lines = index >= 0 ? kernel.stack(kernel.code.line[index]) : [...kernel.details.lines.keys()];
    const isNamed = (/** @type {number} */ line) =>
      `/${kernel.bodyOf(line).path}:${kernel.details.lines[line].number}`.endsWith(`/${place}`);
    const line = highest(lines.filter(isNamed), (each) => kernel.details.lines[each].figures.peak ?? 0);
    this.#tabs.show(parts.get("tab"));
    if (line !== null) this.#focus.pickLine(line, index >= 0 ? index : null);
    else if (index >= 0) this.#focus.pickInstruction(index);
    else this.#pickPeak();
    this.#complaint.hidden = line !== null || index >= 0 || !(place ?? at);
    this.#complaint.textContent = `The link names ${place ?? at}, where this function has no instruction.`;
  }

  link() {
    const { index, line, isLine } = this.#focus;
    return kernelLink(this.#kernel.row, {
      tab: this.#tabs.current === "code" ? null : this.#tabs.current,
      line: isLine && line !== null ? this.#kernel.place(line) : null,
      at: index === null ? null : this.#kernel.address(index),
    });
  }

  /** @returns {Record<string, () => void>} */
  keys() {
    const { callAt, trafficAt, samplesAt } = this.#kernel;
    const spills = [...trafficAt].flatMap(([index, { isSpill }]) => (isSpill ? [index] : []));
    const hottest = samplesAt && highest(samplesAt.keys(), (index) => samplesAt[index]);
    return {
      1: () => this.#tabs.show("code"),
      2: () => this.#tabs.show("inlines"),
      3: () => this.#tabs.show("calls"),
      4: () => this.#tabs.show("findings"),
      p: () => this.#pickPeak(),
      h: () => hottest !== null && this.#focus.pickInstruction(hottest),
      c: () => this.#stepAmong([...callAt.keys()], 1),
      C: () => this.#stepAmong([...callAt.keys()], -1),
      s: () => this.#stepAmong(spills, 1),
      S: () => this.#stepAmong(spills, -1),
      n: () => this.#focus.stepMarked(1),
      N: () => this.#focus.stepMarked(-1),
      o: () => this.chart.toggleOverlay(),
      "+": () => this.chart.zoom(0.5),
      "=": () => this.chart.zoom(0.5),
      "-": () => this.chart.zoom(2),
      0: () => this.chart.zoomOut(),
    };
  }

  #pickPeak() {
    this.#focus.pickInstruction(this.#kernel.details.peakIndex ?? 0);
  }

  /**
   * @param {number[]} indexes
   * @param {1 | -1} direction
   */
  #stepAmong(indexes, direction) {
    const ordered = indexes.toSorted((a, b) => direction * (a - b));
    const next = ordered.find((index) => direction * (index - (this.#focus.index ?? 0)) > 0) ?? ordered[0];
    if (next !== undefined) this.#focus.pickInstruction(next);
  }
}
