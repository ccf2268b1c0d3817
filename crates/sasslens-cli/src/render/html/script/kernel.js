// One function's details, indexed for the questions that the views ask.

import { hex, highest } from "./format.js";

export class Kernel {
  /**
   * @param {PageRow} row
   * @param {PageDetails} details
   * @param {boolean} opensLibraries Whether library code has lines of its own, where it was folded.
   */
  constructor(row, details, opensLibraries) {
    this.row = row;
    this.details = details;
    this.code = details.instructions;
    this.length = this.code.text.length;
    this.registers = row.registers?.value ?? null;
    this.peak = row.peak?.value ?? null;
    let offset = 0;
    this.offsets = this.code.stride.map((stride) => (offset += stride));
    /** Null without a recording that has samples. */
    this.samples = details.stalls?.samples ?? null;
    this.samplesAt = this.code.stalls?.map((stalls) => stalls?.samples ?? 0) ?? null;
    this.callAt = new Map(
      details.calls.flatMap((call) => call.sites.map((site) => [site.index, { call, site }])),
    );
    this.accessAt = new Map(this.code.localAccesses.map((access) => [access.index, access]));
    this.pointAt = new Map(details.points.map((index, point) => [index, point]));

    this.isUnfolded = opensLibraries && details.unfolded !== null;
    const { bodies, lines, unplaced, nodes, lineAt, nodeAt } =
      (opensLibraries && details.unfolded) || details.frames;
    this.bodies = bodies;
    this.lines = lines;
    this.unplaced = unplaced;
    this.nodes = nodes;
    this.lineAt = lineAt;
    this.nodeAt = nodeAt;
    /** For each line, the bodies inlined there. Those under null are not inlined anywhere. */
    this.bodiesAt = Map.groupBy(bodies.keys(), (body) => bodies[body].site);
    this.linesOf = Map.groupBy(lines.keys(), (line) => lines[line].body);
  }

  /** @param {number} line */
  bodyOf(line) {
    return this.bodies[this.lines[line].body];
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
    return `${this.bodyOf(line).file}:${this.lines[line].number}`;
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
    const line = this.lineAt[index];
    return line === null ? this.address(index) : this.place(line);
  }

  /**
   * With all that is inlined there.
   * @param {number | null} line
   */
  instructionsOfLine(line) {
    const parents = this.lines.map(({ body }) => this.bodies[body].site);
    return line === null ? [] : instructionsUnder(line, parents, this.lineAt);
  }

  /**
   * With all that is inlined into it and called from it.
   * @param {number} node
   */
  instructionsOfNode(node) {
    const parents = this.nodes.map(({ parent }) => parent);
    return instructionsUnder(node, parents, this.nodeAt);
  }

  /**
   * The one with the most live registers; of equals, one whose values are known.
   * @param {number[]} indexes
   */
  busiest(indexes) {
    return highest(indexes, (index) => (this.code.live[index] ?? -1) + (this.pointAt.has(index) ? 0.5 : 0));
  }

  /**
   * The line with the most samples among those of some bodies. Null if none has any.
   * @param {number[]} bodies
   */
  hottestLine(bodies) {
    const lines = bodies.flatMap((body) => this.linesOf.get(body) ?? []);
    const sampled = lines.filter((line) => this.lines[line].figures.stalls);
    return highest(sampled, (line) => this.lines[line].figures.stalls?.samples ?? 0);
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
    return live.sort((a, b) => b.count - a.count || Number(b.isVariable) - Number(a.isVariable));
  }

  /** @param {number} index */
  routineOf(index) {
    return this.details.routines.findLastIndex(([, first]) => first <= index);
  }
}

/**
 * The instructions that belong to one item of a tree or to its descendants.
 * @param {number} top
 * @param {(number | null)[]} parents For each item. A parent comes before its children.
 * @param {(number | null)[]} itemAt For each instruction.
 */
function instructionsUnder(top, parents, itemAt) {
  const inside = new Set([top]);
  for (const [item, parent] of parents.entries()) {
    if (parent !== null && inside.has(parent)) inside.add(item);
  }
  return itemAt.flatMap((item, index) => (item !== null && inside.has(item) ? [index] : []));
}
