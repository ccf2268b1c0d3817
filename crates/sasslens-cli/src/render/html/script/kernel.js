// One function's details, indexed for the questions that the views ask.

import { hex, highest, percent, samplesIn } from "./format.js";

export class Kernel {
  /**
   * @param {Row} row
   * @param {Details} details
   */
  constructor(row, details) {
    this.row = row;
    this.details = details;
    this.code = details.instructions;
    this.length = this.code.text.length;
    let offset = 0;
    this.offsets = this.code.stride.map((stride) => (offset += stride));
    this.samples = details.sampled && samplesIn(details.sampled.total);
    this.samplesAt = this.code.stalls?.map(samplesIn) ?? null;
    this.reasons = new Map(
      details.sampled?.reasons.map(([name, words, meaning]) => [name, { words, meaning }]),
    );
    this.callAt = new Map(
      details.calls.flatMap((call) => call.sites.map((site) => [site.index, { call, site }])),
    );
    this.trafficAt = new Map(this.code.traffic.map(([index, words, isSpill]) => [index, { words, isSpill }]));
    this.pointAt = new Map(details.points.map((index, point) => [index, point]));
    /** For each line, the bodies inlined there. Those under null are not inlined anywhere. */
    this.bodiesAt = Map.groupBy(details.bodies.keys(), (body) => details.bodies[body].site);
    this.linesOf = Map.groupBy(details.lines.keys(), (line) => details.lines[line].body);
  }

  /** @param {number} line */
  bodyOf(line) {
    return this.details.bodies[this.details.lines[line].body];
  }

  /**
   * A line and those that it is inlined at, innermost first.
   * @param {number | null} line
   */
  stack(line) {
    const lines = [];
    for (; line !== null; line = this.bodyOf(line).site) lines.push(line);
    return lines;
  }

  /**
   * Such as `mesh.cu:18`.
   * @param {number} line
   */
  place(line) {
    return `${this.bodyOf(line).file}:${this.details.lines[line].number}`;
  }

  /** @param {number} index */
  address(index) {
    return `0x${hex(this.offsets[index])}`;
  }

  /**
   * An instruction's innermost line, or failing that its address.
   * @param {number} index
   */
  placeOf(index) {
    const line = this.code.line[index];
    return line === null ? this.address(index) : this.place(line);
  }

  /**
   * The instructions of the lines that pass a test, with all that is inlined there.
   * @param {(line: number) => boolean} test
   */
  instructionsOf(test) {
    /** @type {boolean[]} */
    const isInside = [];
    for (const line of this.details.lines.keys()) {
      const { site } = this.bodyOf(line);
      isInside.push(test(line) || (site !== null && isInside[site]));
    }
    return this.code.line.flatMap((line, index) => (line !== null && isInside[line] ? [index] : []));
  }

  /**
   * The one with the most live registers; of equals, one whose values are known.
   * @param {number[]} indexes
   */
  busiest(indexes) {
    return highest(indexes, (index) => (this.code.live[index] ?? -1) + (this.pointAt.has(index) ? 0.5 : 0));
  }

  /**
   * The largest first. Null where the page does not have them.
   * @param {number} index
   */
  valuesAt(index) {
    const point = this.pointAt.get(index);
    if (point === undefined) return null;
    const live = this.details.values.filter(({ runs }) =>
      runs.some(([start, end]) => start <= point && point < end),
    );
    return live.sort(
      (a, b) => b.count - a.count || Number(b.kind === "variable") - Number(a.kind === "variable"),
    );
  }

  /** @param {number} index */
  routineOf(index) {
    return this.details.routines.findLastIndex(([, first]) => first <= index);
  }

  /**
   * Empty for no samples.
   * @param {number} samples
   */
  share(samples) {
    return samples > 0 ? percent(samples, this.samples ?? 0) : "";
  }

  /** @param {Stalls} stalls */
  topStall(stalls) {
    const top = highest(Object.entries(stalls), ([, samples]) => samples);
    return top ? (this.reasons.get(top[0])?.words ?? top[0]) : "";
  }
}
