// Draws the live registers along a function, with the samples beneath.

import { printable } from "./dom.js";
import { clamp, hex } from "./format.js";

const MARGIN = { left: 40, right: 120, top: 20, bottom: 20 };
const SAMPLES_HEIGHT = 30;
const BAND_GAP = 6;
const LABEL_HEIGHT = 13;
/** A call's marker is a triangle. This is half its width, and how far its centre is above the curve. */
export const MARKER = { radius: 4, lift: 7 };

/**
 * @typedef {object} Scene
 * @property {import("./kernel.js").Kernel} kernel
 * @property {import("./focus.js").Focus} focus
 * @property {number} from The first instruction in view.
 * @property {number} to The one after the last.
 * @property {boolean} hasOverlay
 * @property {PageValue | null} value The one whose live range is shown.
 */

/** Where things lie on the canvas. */
export class ChartFrame {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   */
  constructor(canvas, { kernel, from, to, hasOverlay }) {
    const { registers, details, code } = kernel;
    this.from = from;
    this.to = to;
    this.left = MARGIN.left;
    this.right = Math.max(this.left + 1, canvas.clientWidth - MARGIN.right);
    this.top = MARGIN.top;
    this.floor = canvas.clientHeight - MARGIN.bottom;
    this.bottom = this.floor - (kernel.samplesAt ? SAMPLES_HEIGHT + BAND_GAP : 0);
    const counts = [
      registers,
      details.regions.map(([limit]) => limit),
      code.live,
      hasOverlay ? code.nvdisasm : [],
    ];
    this.most = counts.flat().reduce((/** @type {number} */ most, count) => Math.max(most, count ?? 0), 1);
  }

  /** @param {number} index */
  x(index) {
    return this.left + ((index - this.from) / (this.to - this.from)) * (this.right - this.left);
  }

  /** @param {number} count */
  y(count) {
    return this.bottom - (count / this.most) * (this.bottom - this.top - 10);
  }

  /** @param {number} x */
  indexAt(x) {
    const index = this.from + ((x - this.left) / (this.right - this.left)) * (this.to - this.from);
    return clamp(Math.floor(index), this.from, this.to - 1);
  }

  /**
   * A column for each instruction, or for each pixel where they are narrower.
   * @param {(held: number, index: number) => number} fold
   */
  columns(fold) {
    const count = Math.min(this.to - this.from, Math.ceil(this.right - this.left));
    const start = (/** @type {number} */ column) =>
      this.from + Math.floor((column * (this.to - this.from)) / count);
    return Array.from({ length: count }, (_, column) => {
      let value = 0;
      for (let index = start(column); index < start(column + 1); index++) value = fold(value, index);
      return { left: this.x(start(column)), right: this.x(start(column + 1)), value };
    });
  }
}

export class ChartPainter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   */
  constructor(canvas, scene) {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    this.scene = scene;
    this.frame = new ChartFrame(canvas, scene);
    this.style = getComputedStyle(canvas);
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${this.style.fontFamily}`;
    this.pen.textBaseline = "middle";
  }

  paint() {
    this.#callees();
    this.#axes();
    if (this.scene.kernel.details.undecoded) this.#unknown();
    else this.#counts();
    this.#levels();
    this.#samples();
    this.#marks();
    this.#cursor();
    if (this.scene.value) this.#liveRange(this.scene.value);
  }

  /** @param {string} name One of the style sheet's colours. */
  #use(name, dash = /** @type {number[]} */ ([]), width = 1) {
    this.pen.fillStyle = this.pen.strokeStyle = this.style.getPropertyValue(`--${name}`);
    this.pen.setLineDash(dash);
    this.pen.lineWidth = width;
    this.pen.beginPath();
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {CanvasTextAlign} align
   */
  #label(text, x, y, align, colour = "faint") {
    this.#use(colour);
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }

  /** @param {number} y */
  #rule(y) {
    this.pen.moveTo(this.frame.left, Math.round(y) + 0.5);
    this.pen.lineTo(this.frame.right, Math.round(y) + 0.5);
    this.pen.stroke();
  }

  #callees() {
    const { frame, pen } = this;
    const { details, length, row } = this.scene.kernel;
    for (const [routine, [name, first]] of details.routines.entries()) {
      const end = details.routines[routine + 1]?.[1] ?? length;
      const [left, right] = [first, end].map((index) => clamp(frame.x(index), frame.left, frame.right));
      if (routine > 0 && right > left) {
        this.#use("sunken");
        pen.fillRect(left + 1, 2, right - left - 1, frame.floor - 2);
      }
      const own = row.isKernel ? "the kernel" : "the function";
      let text = printable(routine > 0 ? name : details.routines.length > 1 ? own : "").slice(0, 200);
      while (text.length > 3 && pen.measureText(text).width > right - left - 10)
        text = `${text.slice(0, -2)}…`;
      if (text.length > 3) this.#label(text, left + 5, 11, "left");
    }
  }

  #axes() {
    const { frame } = this;
    const step = [2, 4, 8, 16, 32, 64].find((each) => frame.y(0) - frame.y(each) >= 24) ?? 128;
    for (let count = 0; count <= frame.most; count += step) {
      this.#label(String(count), frame.left - 8, frame.y(count), "right");
      this.#use(count === 0 ? "border" : "grid");
      this.#rule(frame.y(count));
    }
    this.pen.save();
    this.pen.font = `10px ${this.style.getPropertyValue("--mono")}`;
    const stride = 2 ** Math.ceil(Math.log2(Math.max(1, 80 / (frame.x(1) - frame.x(0)))));
    for (let index = Math.ceil(frame.from / stride) * stride; index < frame.to; index += stride) {
      this.#label(`0x${hex(this.scene.kernel.offsets[index])}`, frame.x(index) + 4, frame.floor + 11, "left");
      this.pen.fillRect(Math.round(frame.x(index)), frame.floor, 1, 12);
    }
    this.pen.restore();
  }

  /** @param {(index: number) => number | null} countAt */
  #trace(countAt) {
    const { frame, pen } = this;
    pen.moveTo(frame.left, frame.bottom);
    for (const { left, right, value } of frame.columns((most, index) =>
      Math.max(most, countAt(index) ?? 0),
    )) {
      pen.lineTo(left, frame.y(value));
      pen.lineTo(right, frame.y(value));
    }
    pen.lineTo(frame.right, frame.bottom);
  }

  #unknown() {
    const { left, right, top, bottom } = this.frame;
    this.#label("unknown", (left + right) / 2, (top + bottom) / 2, "center");
  }

  #counts() {
    const { kernel, focus, hasOverlay } = this.scene;
    const { live, nvdisasm } = kernel.code;
    const marked = new Set(focus.marked);
    this.#use("live-fill");
    this.#trace((index) => live[index]);
    this.pen.fill();
    this.#use("live-marked");
    this.#trace((index) => (marked.has(index) ? live[index] : 0));
    this.pen.fill();
    this.#use("live", [], 1.25);
    this.#trace((index) => live[index]);
    this.pen.stroke();
    if (hasOverlay && nvdisasm) {
      this.#use("overlay", [3, 2], 1.25);
      this.#trace((index) => nvdisasm[index]);
      this.pen.stroke();
    }
  }

  /**
   * A bracket from a value's def to its last use.
   * @param {PageValue} value
   */
  #liveRange({ name, def, lastUse }) {
    const { frame } = this;
    const ends = [def, lastUse, this.scene.focus.index].flatMap((end) => end ?? []);
    const [left, right] = [Math.min(...ends), Math.max(...ends) + 1].map((index) =>
      clamp(frame.x(index), frame.left, frame.right),
    );
    const y = frame.bottom - 16;
    this.#use("value");
    this.pen.fillRect(left, y - 1.5, right - left, 3);
    [left, right].forEach((x) => this.pen.fillRect(x - 1, y - 6, 2, 12));
    const words = `live range of ${printable(name)}`;
    this.#use("surface");
    this.pen.fillRect(left + 8, y - 7, this.pen.measureText(words).width + 8, 14);
    this.#label(words, left + 12, y, "left", "value");
  }

  /** The allocation, and the occupancy steps from the nearest on, for as long as their labels have room. */
  #levels() {
    const { registers, details } = this.scene.kernel;
    const allocated = registers === null ? [] : [registers];
    const raised = details.regions.map(([limit]) => limit).filter((limit) => limit !== registers);
    const levels = [
      ...allocated.map((count) => ({ count, words: "allocated", isStep: false })),
      ...raised.map((count) => ({ count, words: "by setmaxnreg", isStep: false })),
      ...details.steps.map(([count, occupancy]) => ({ count, words: `for ${occupancy}`, isStep: true })),
    ];
    let free = 0;
    for (const { count, words, isStep } of levels.sort((a, b) => b.count - a.count)) {
      const y = this.frame.y(count);
      if (isStep && free - y > LABEL_HEIGHT) continue;
      free = Math.max(free, y) + LABEL_HEIGHT;
      this.#label(
        `${count} ${words}`,
        this.frame.right + 8,
        free - LABEL_HEIGHT,
        "left",
        isStep ? "step" : "text",
      );
      this.#use(isStep ? "step" : "text", isStep ? [5, 4] : []);
      this.#rule(y);
    }
  }

  #samples() {
    const { frame, pen } = this;
    const { samplesAt } = this.scene.kernel;
    if (!samplesAt) return;
    const columns = frame.columns((samples, index) => samples + samplesAt[index]);
    const most = Math.max(...columns.map(({ value }) => value));
    this.#use("samples");
    for (const { left, right, value } of columns.filter((column) => column.value > 0)) {
      const height = Math.max(1, (value / most) * SAMPLES_HEIGHT);
      pen.fillRect(left, frame.floor - height, Math.max(1.5, right - left - 1), height);
    }
    this.#use("border");
    this.#rule(frame.floor);
    this.#label("samples", frame.right + 8, frame.floor - SAMPLES_HEIGHT / 2, "left");
  }

  /** Calls stand above the curve, on a stem as long as the callee's own need. Spills lie at its foot. */
  #marks() {
    const { frame, pen } = this;
    const { callAt, accessAt, code } = this.scene.kernel;
    const isInView = (/** @type {number} */ index) => frame.from <= index && index < frame.to;
    const width = Math.max(2, frame.x(1) - frame.x(0));
    for (const [index, { site }] of [...callAt].filter(([at]) => isInView(at))) {
      const [x, y] = [frame.x(index + 0.5), frame.y(code.live[index] ?? 0)];
      this.#use("call", [], 1.25);
      if (site.held !== null) pen.fillRect(x - width / 2, y, width, frame.y(site.held) - y);
      const { radius, lift } = MARKER;
      pen.moveTo(x, y - lift + radius);
      pen.lineTo(x - radius, y - lift - radius + 1);
      pen.lineTo(x + radius, y - lift - radius + 1);
      pen.closePath();
      if (site.isSpike) pen.fill();
      pen.stroke();
    }
    this.#use("spill", [], 1.25);
    for (const [index] of [...accessAt].filter(([at, { isSpill }]) => isSpill && isInView(at))) {
      for (const slant of [-2.5, 2.5]) {
        pen.moveTo(frame.x(index + 0.5) - slant, frame.bottom - 8);
        pen.lineTo(frame.x(index + 0.5) + slant, frame.bottom - 3);
      }
    }
    pen.stroke();
  }

  #cursor() {
    const { frame, pen } = this;
    const { index } = this.scene.focus;
    if (index === null || index < frame.from || index >= frame.to) return;
    const live = this.scene.kernel.code.live[index];
    const [x, y] = [frame.x(index + 0.5), frame.y(live ?? frame.most)];
    this.#use("text");
    pen.fillRect(x - 0.5, y, 1, frame.floor - y);
    if (live === null) return;
    this.#use("surface");
    pen.arc(x, y, 3.5, 0, 2 * Math.PI);
    pen.fill();
    this.#use("text", [], 2);
    pen.arc(x, y, 3.5, 0, 2 * Math.PI);
    pen.stroke();
  }
}
