// One function: its chart, its code and the other panels, all following one focus.

import { callsPanel } from "./calls.js";
import { Chart } from "./chart.js";
import { fill, h } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { Focus } from "./focus.js";
import { highest } from "./format.js";
import { Inspector } from "./inspector.js";
import { kernelLink } from "./links.js";
import { SassPane } from "./sass-pane.js";
import { SourcePane } from "./source-pane.js";
import { sideBySide } from "./split.js";
import { Tabs } from "./tabs.js";

/**
 * What Back and reload restore, and a link does not carry.
 * @typedef {object} KernelState
 * @property {number[]} opened
 * @property {import("./chart.js").ChartState} chart
 * @property {import("./flame.js").FlameState} flame
 */

export class KernelView {
  #kernel;
  #router;
  #focus;
  #tabs;
  #source;
  #sass;
  #flame;
  #complaint = h("p", { className: "banner", role: "alert", hidden: true });

  /**
   * @param {import("./kernel.js").Kernel} kernel
   * @param {Sources | null} sources
   * @param {{heading: HTMLElement, findings: import("./tabs.js").Tab | null}} parts
   * @param {import("./router.js").Router} router
   */
  constructor(kernel, sources, { heading, findings }, router) {
    const focus = new Focus(kernel);
    const onChange = () => router.changed();
    const toggleLibraries = this.#toggleLibraries.bind(this);
    this.#kernel = kernel;
    this.#router = router;
    this.#focus = focus;
    this.#source =
      kernel.lines.length > 0 ? new SourcePane(kernel, focus, sources, { onChange, toggleLibraries }) : null;
    this.#sass = new SassPane(kernel, focus);
    this.#flame = new FlameGraph(kernel, focus, {
      onChange,
      toggleLibraries,
      showCode: () => this.#showTab("code"),
    });
    this.chart = new Chart(kernel, focus, onChange);
    const inspector = new Inspector(kernel, focus, (value) => this.chart.showLiveRange(value));
    const showInstruction = (/** @type {number} */ index) => {
      focus.pickInstruction(index);
      this.#showTab("code");
    };
    const tabs = [
      { id: "code", label: this.#source ? "Source and SASS" : "SASS", make: () => this.#codePanel() },
      { id: "inlines", label: "Inlining", make: () => this.#flame.element },
      {
        id: "calls",
        label: "Calls",
        count: kernel.row.calls ?? undefined,
        make: () => callsPanel(kernel, showInstruction),
      },
      findings,
    ];
    this.#tabs = new Tabs(
      tabs.filter((tab) => tab !== null),
      () => this.#updatePanel(),
    );
    focus.follow(() => {
      this.#complaint.hidden = true;
      this.chart.show();
      inspector.show();
      this.#updatePanel();
    });
    const body = h("div", "workspace", this.chart.element, this.#tabs.element, inspector.element);
    this.element = h("section", "view kernel", heading, this.#complaint, body);
  }

  /** As a link names it. */
  get tab() {
    return this.#tabs.current === "code" ? null : this.#tabs.current;
  }

  /**
   * Goes to what a link names, and by default to the peak.
   * @param {URLSearchParams} parts
   * @param {KernelState} [saved]
   */
  open(parts, saved) {
    if (saved && this.#source) this.#source.opened = saved.opened;
    if (saved) this.#flame.restore(saved.flame);
    this.#showTab(parts.get("tab"));
    const complaint = this.#pickLinked(parts);
    fill(this.#complaint, complaint).hidden = complaint === null;
    if (saved) this.chart.restore(saved.chart);
  }

  /** The line is named even where the address says it all, since that means nothing in another build. */
  link() {
    const { scope, index, line, node } = this.#focus;
    const kernel = this.#kernel;
    return kernelLink(kernel.row, {
      tab: this.tab,
      library: kernel.isUnfolded && "open",
      line: line !== null && kernel.place(line),
      at: index !== null && kernel.address(index),
      pick: scope === "instruction" && line !== null && scope,
      function: node !== null && kernel.nodes[node].name,
      node: node !== null && String(node),
    });
  }

  /** @returns {KernelState} */
  state() {
    return { opened: this.#source?.opened ?? [], chart: this.chart.state(), flame: this.#flame.state() };
  }

  /** @returns {Record<string, () => void>} */
  keys() {
    const { callAt, accessAt } = this.#kernel;
    const spills = [...accessAt.values()].filter(({ isSpill }) => isSpill).map(({ index }) => index);
    return {
      ...Object.fromEntries(this.#tabs.ids.map((id, position) => [position + 1, () => this.#showTab(id)])),
      p: () => this.#pickPeak(),
      h: () => this.#pickHottest(),
      l: () => this.#toggleLibraries(),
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

  #codePanel() {
    if (this.#source) return sideBySide(this.#source.element, this.#sass.element);
    const hint = "This code has no line information. Compile with -lineinfo to see its source.";
    return h("div", "alone", h("p", "hint faint", hint), this.#sass.element);
  }

  /** @param {string | null} id */
  #showTab(id) {
    this.#tabs.show(id);
    this.#tabs.focus();
  }

  #updatePanel() {
    if (this.#tabs.current === "code") {
      this.#source?.show();
      this.#sass.show();
    } else if (this.#tabs.current === "inlines") {
      this.#flame.show();
    }
    this.#router.changed();
  }

  /**
   * Returns what the reader must be told if the link cannot be followed exactly.
   * @param {URLSearchParams} parts
   */
  #pickLinked(parts) {
    const kernel = this.#kernel;
    const [cubin, at, place] = [parts.get("cubin"), parts.get("at"), parts.get("line")];
    const isSameBuild = cubin === null || cubin === kernel.row.cubin;
    const found = at !== null && isSameBuild ? kernel.offsets.indexOf(parseInt(at, 16)) : -1;
    const index = found >= 0 ? found : null;
    const line = place === null ? null : this.#lineNamed(place, index);
    const node = Number(parts.get("node") ?? -1);

    if (index !== null && kernel.nodes[node]?.name === parts.get("function"))
      this.#focus.pickFunction(node, index);
    else if (index !== null && (line === null || parts.get("pick") === "instruction"))
      this.#focus.pickInstruction(index);
    else if (line !== null) this.#focus.pickLine(line, index);
    else this.#pickPeak();

    if (index !== null || (place === null && at === null)) return null;
    if (!isSameBuild) {
      return `The link was made for another build of this kernel, so it leads to ${line === null ? "the peak" : `today’s ${place}`}.`;
    }
    return line === null ? `The link names ${place ?? at}, where this function has no instruction.` : null;
  }

  /**
   * Of several copies of a line, the one around an instruction, or else the one with the highest peak.
   * @param {string} place Such as `mesh.cu:18`.
   * @param {number | null} index
   */
  #lineNamed(place, index) {
    const kernel = this.#kernel;
    const lines = index === null ? [...kernel.lines.keys()] : kernel.stack(kernel.lineAt[index]);
    const named = lines.filter((line) =>
      `/${kernel.bodyOf(line).path}:${kernel.lines[line].number}`.endsWith(`/${place}`),
    );
    return highest(named, (line) => kernel.lines[line].figures.peak ?? 0);
  }

  /** @param {number | null} index The instruction to go on at. */
  #toggleLibraries(index = this.#focus.index) {
    const kernel = this.#kernel;
    if (!kernel.details.unfolded) return;
    const parts = {
      tab: this.tab,
      library: !kernel.isUnfolded && "open",
      at: index !== null && kernel.address(index),
    };
    this.#router.go(kernelLink(kernel.row, parts));
  }

  #pickPeak() {
    this.#focus.pickInstruction(this.#kernel.details.peakIndex ?? 0);
  }

  /** Goes to the line with the most samples. From there, it goes on to the hottest line that is inlined into it. */
  #pickHottest() {
    const kernel = this.#kernel;
    const { samplesAt } = kernel;
    if (!samplesAt) return;
    const path = [];
    for (let line = kernel.hottestLine(kernel.bodiesAt.get(null) ?? []); line !== null;) {
      path.push(line);
      line = kernel.hottestLine(kernel.bodiesAt.get(line) ?? []);
    }
    const mostSampled = (/** @type {Iterable<number>} */ indexes) =>
      highest(indexes, (index) => samplesAt[index]);
    if (path.length === 0) return this.#focus.pickInstruction(mostSampled(samplesAt.keys()) ?? 0);
    const reached = this.#focus.scope === "line" ? path.indexOf(this.#focus.line ?? -1) : -1;
    const line = path[Math.min(reached + 1, path.length - 1)];
    this.#focus.pickLine(line, mostSampled(kernel.instructionsOfLine(line)));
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
