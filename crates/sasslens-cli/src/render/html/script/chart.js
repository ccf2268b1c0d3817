// The chart as a control: pointing, picking and zooming.

import { ChartFrame, ChartPainter, MARKER } from "./chart-paint.js";
import { button, dispatchKey, fill, h } from "./dom.js";
import { clamp, highest } from "./format.js";

/** How many pixels to each side a pointer reaches for a high point. A longer move is a drag. */
const REACH = 5;
const FEWEST_IN_VIEW = 16;

/** @typedef {{from: number, to: number, hasOverlay: boolean}} ChartState */

export class Chart {
  #onChange;
  /** @type {import("./chart-paint.js").Scene} */
  #scene;
  #frame;
  /** @type {number | null} */
  #dragStart = null;
  #tip = h("div", { className: "tip", hidden: true });
  #brush = h("div", { className: "brush", hidden: true });
  #overlay = h("input", {
    type: "checkbox",
    onchange: () => this.#change({ hasOverlay: this.#overlay.checked }),
  });
  #whole = button("small", "Whole", () => this.zoomOut(), "Show the whole function (0)");
  canvas = h("canvas", { tabIndex: 0, role: "slider", ariaLabel: "Live registers at each instruction" });

  /**
   * @param {import("./kernel.js").Kernel} kernel
   * @param {import("./focus.js").Focus} focus
   * @param {() => void} onChange
   */
  constructor(kernel, focus, onChange) {
    this.#onChange = onChange;
    this.#scene = { kernel, focus, from: 0, to: kernel.length, hasOverlay: false, value: null };
    this.#frame = new ChartFrame(this.canvas, this.#scene);
    const tools = [
      kernel.code.nvdisasm && h("label", "key overlay", this.#overlay, "nvdisasm’s count"),
      button("small", "−", () => this.zoom(2), "Zoom out (−)"),
      button("small", "+", () => this.zoom(0.5), "Zoom in (+), or drag across the chart"),
      this.#whole,
    ];
    const title = h("h2", "", kernel.details.undecoded ? "No live counts" : "Live registers");
    this.element = h(
      "section",
      "card chart",
      h("header", "", title, this.#legend(), h("span", "tools", tools)),
      h("div", "plot", this.canvas, this.#brush, this.#tip),
    );
    this.#listen();
    new ResizeObserver(() => this.paint()).observe(this.canvas);
  }

  paint() {
    const painter = new ChartPainter(this.canvas, this.#scene);
    painter.paint();
    this.#frame = painter.frame;
    // A button that is really disabled would drop the keyboard.
    this.#whole.ariaDisabled = String(this.#scene.to - this.#scene.from === this.#scene.kernel.length);
  }

  /** @returns {ChartState} */
  state() {
    const { from, to, hasOverlay } = this.#scene;
    return { from, to, hasOverlay };
  }

  /** @param {ChartState} state */
  restore({ from, to, hasOverlay }) {
    this.#overlay.checked = this.#scene.hasOverlay = hasOverlay;
    this.#view(from, to - from);
  }

  /** Shows the instruction in focus. */
  show() {
    const { kernel, focus, from, to } = this.#scene;
    const index = focus.index ?? from;
    this.canvas.ariaValueMax = String(kernel.length - 1);
    this.canvas.ariaValueNow = String(index);
    this.canvas.ariaValueText = `${kernel.code.live[index] ?? "unknown"} live at ${kernel.placeOf(index)}`;
    this.#scene.value = null;
    this.#view(from <= index && index < to ? from : index - (to - from) / 2, to - from);
  }

  /** @param {PageValue | null} value */
  showLiveRange(value) {
    this.#change({ value });
  }

  toggleOverlay() {
    this.#overlay.click();
  }

  /**
   * @param {number} factor
   * @param {number | null} around The instruction that stays in place.
   */
  zoom(factor, around = this.#scene.focus.index) {
    const { from, to } = this.#scene;
    const fixed = around !== null && from <= around && around < to ? around : (from + to) / 2;
    const size = Math.max((to - from) * factor, FEWEST_IN_VIEW);
    this.#view(fixed - ((fixed - from) * size) / (to - from), size);
  }

  zoomOut() {
    this.#view(0, Infinity);
  }

  /**
   * @param {number} start
   * @param {number} wanted
   */
  #view(start, wanted) {
    const { length } = this.#scene.kernel;
    const size = Math.min(length, Math.max(Math.round(wanted), FEWEST_IN_VIEW));
    const from = clamp(Math.round(start), 0, length - size);
    this.#change({ from, to: from + size });
  }

  /** @param {Partial<import("./chart-paint.js").Scene>} changes */
  #change(changes) {
    Object.assign(this.#scene, changes);
    this.paint();
    this.#onChange();
  }

  #legend() {
    const { details, callAt, accessAt } = this.#scene.kernel;
    const sites = [...callAt.values()].map(({ site }) => site);
    const key = (/** @type {string} */ tone, /** @type {string} */ sign, /** @type {string} */ text) =>
      h("span", "key", h("b", tone, sign), text);
    return [
      details.undecoded && h("span", "key", details.undecoded),
      sites.some((site) => site.isSpike) && key("call", "▼", "call spike"),
      sites.some((site) => !site.isSpike) && key("call", "▽", "call"),
      [...accessAt.values()].some(({ isSpill }) => isSpill) && key("spill", "✕", "spill"),
      details.steps.length > 0 && key("step", "╌╌", "occupancy step"),
    ];
  }

  #listen() {
    const { canvas } = this;
    const { kernel, focus } = this.#scene;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.#dragStart = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => this.#point(event);
    canvas.onpointerup = (event) => this.#release(event);
    canvas.onpointerleave = canvas.onpointercancel = () => this.#rest();
    canvas.ondblclick = () => this.zoomOut();
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    const move = (/** @type {number} */ distance) => () =>
      focus.pickInstruction(clamp((focus.index ?? 0) + distance, 0, kernel.length - 1));
    canvas.onkeydown = (event) => {
      const page = Math.ceil((this.#scene.to - this.#scene.from) / 20);
      dispatchKey(event, {
        ArrowRight: move(1),
        ArrowLeft: move(-1),
        PageDown: move(page),
        PageUp: move(-page),
        End: move(Infinity),
        Home: move(-Infinity),
      });
    };
  }

  /**
   * What the pointer means: a call's marker, or else what stands out near it, since a pixel can be many instructions.
   * @param {PointerEvent} event
   */
  #target({ offsetX, offsetY }) {
    const { code, samplesAt, callAt, pointAt } = this.#scene.kernel;
    const marker = this.#markerAt(offsetX, offsetY);
    if (marker !== null) return marker;

    const [first, under, last] = [-REACH, 0, REACH].map((distance) =>
      this.#frame.indexAt(offsetX + distance),
    );
    if (last - first < 2) return under;
    const near = Array.from({ length: last - first + 1 }, (_, position) => first + position);
    near.sort((a, b) => Math.abs(a - under) - Math.abs(b - under));
    if (samplesAt && offsetY > this.#frame.bottom) return highest(near, (index) => samplesAt[index]) ?? under;
    const call = near.find((index) => callAt.has(index));
    const withValues = near.filter((index) => pointAt.has(index));
    const candidates = withValues.length > 0 ? withValues : near;
    return call ?? highest(candidates, (index) => code.live[index] ?? 0) ?? under;
  }

  /**
   * The call whose marker is under a point, and of several that overlap, the nearest.
   * @param {number} x
   * @param {number} y
   */
  #markerAt(x, y) {
    const { kernel, from, to } = this.#scene;
    const distance = (/** @type {number} */ index) =>
      Math.hypot(
        this.#frame.x(index + 0.5) - x,
        this.#frame.y(kernel.code.live[index] ?? 0) - MARKER.lift - y,
      );
    const inView = [...kernel.callAt.keys()].filter((index) => from <= index && index < to);
    const nearest = highest(inView, (index) => -distance(index));
    return nearest !== null && distance(nearest) <= 2 * MARKER.radius ? nearest : null;
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const start = this.#dragStart ?? event.offsetX;
    const width = Math.abs(event.offsetX - start);
    this.#brush.hidden = width <= REACH;
    Object.assign(this.#brush.style, { left: `${Math.min(start, event.offsetX)}px`, width: `${width}px` });

    const [{ kernel, hasOverlay }, index] = [this.#scene, this.#target(event)];
    const { live, nvdisasm } = kernel.code;
    const share = kernel.code.stalls?.[index]?.share;
    const call = kernel.callAt.get(index)?.call;
    fill(
      this.#tip,
      h("b", "", `${live[index] ?? "?"} live`),
      hasOverlay && nvdisasm && `, nvdisasm shows ${nvdisasm[index]}`,
      share && `, ${share} of samples`,
      h("div", "faint", kernel.placeOf(index), call && ` · ${call.title}`),
    );
    this.#tip.hidden = width > REACH;
    const x = this.#frame.x(index + 0.5);
    this.#tip.style.left = `${x}px`;
    this.#tip.classList.toggle("is-left", x > this.canvas.clientWidth / 2);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const start = this.#dragStart;
    this.#rest();
    if (start === null) return;
    const [from, to] = [start, event.offsetX].sort((a, b) => a - b).map((x) => this.#frame.indexAt(x));
    if (Math.abs(event.offsetX - start) > REACH) this.#view(from, to + 1 - from);
    else this.#scene.focus.pickInstruction(this.#target(event));
  }

  #rest() {
    this.#dragStart = null;
    this.#tip.hidden = this.#brush.hidden = true;
  }

  /**
   * A pinch or Ctrl zooms, and a sideways scroll pans. A plain scroll is left to the page.
   * @param {WheelEvent} event
   */
  #wheel(event) {
    const { from, to } = this.#scene;
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (!event.ctrlKey && sideways === 0) return;
    event.preventDefault();
    if (event.ctrlKey) this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.#frame.indexAt(event.offsetX));
    else
      this.#view(
        from + (sideways * (to - from)) / this.canvas.clientWidth + Math.sign(sideways) / 2,
        to - from,
      );
  }
}
