// The remarks under source lines: calls, and both ends of the waits that matter.

import { counted, sum } from "./format.js";

const NOTES_OF_A_KIND = 3;
/** Smaller shares of a function's samples get no remark. */
const LEAST_WAIT = 0.03;

/**
 * @typedef {import("./kernel.js").Kernel} Kernel
 * @typedef {{tone: "call" | "spill" | "traffic" | "wait", text: string, detail?: string, index?: number}} Note
 * @typedef {(index: number) => number | null} LineOf The innermost line of an instruction that is in sight.
 */

/**
 * Gives the remarks for a line. Those about inlined code stand under its call while that is collapsed.
 * @param {Kernel} kernel
 * @param {LineOf} lineOf
 * @returns {(line: number, isOpen: boolean) => Note[]}
 */
export function sourceNotes(kernel, lineOf) {
  const calls = Map.groupBy(kernel.details.calls, (call) => lineOf(call.sites[0].index));
  const waits = kernel.details.sampled?.waits ?? [];
  const waiters = Map.groupBy(waits, (wait) => lineOf(wait.waiter));
  const producers = Map.groupBy(waits, (wait) => lineOf(wait.producer));
  return (line, isOpen) => {
    const elsewhere = producers.get(line)?.filter((wait) => lineOf(wait.waiter) !== line);
    /** @type {Note[]} */
    const traffic = kernel.details.lines[line].traffic.map(([text, isSpill]) => ({
      tone: isSpill ? "spill" : "traffic",
      text,
    }));
    return [
      ...callNotes(calls.get(line) ?? []),
      ...(isOpen ? [] : traffic),
      ...waitNotes(kernel, waiters.get(line) ?? [], "producer", lineOf),
      ...waitNotes(kernel, elsewhere ?? [], "waiter", lineOf),
    ];
  };
}

/**
 * @param {Call[]} calls
 * @returns {Note[]}
 */
function callNotes(calls) {
  const others = sum(calls.slice(NOTES_OF_A_KIND).map((call) => call.sites.length));
  /** @type {Note[]} */
  const notes = calls.slice(0, NOTES_OF_A_KIND).map(({ title, sites }) => ({
    tone: "call",
    text: `${sites.length > 1 ? counted(sites.length, "call") : "call"}: ${title}`,
    detail: sites[0].arithmetic ?? "",
    index: sites[0].index,
  }));
  return others > 0
    ? [...notes, { tone: "call", text: `${counted(others, "other call")}, under Calls` }]
    : notes;
}

/**
 * @param {Kernel} kernel
 * @param {Wait[]} waits
 * @param {"producer" | "waiter"} other The end that the remark points to.
 * @param {LineOf} lineOf
 * @returns {Note[]}
 */
function waitNotes(kernel, waits, other, lineOf) {
  const groups = [...Map.groupBy(waits, (wait) => `${lineOf(wait[other])} ${wait.what}`).values()];
  return groups
    .map((group) => ({ wait: group[0], samples: sum(group.map((wait) => wait.samples)) }))
    .filter(({ samples }) => samples >= LEAST_WAIT * (kernel.samples ?? 0))
    .sort((a, b) => b.samples - a.samples)
    .slice(0, NOTES_OF_A_KIND)
    .map(({ wait, samples }) => {
      const line = lineOf(wait[other]);
      const place = line === null ? kernel.address(wait[other]) : kernel.place(line);
      const end =
        other === "producer" ? `here for a ${wait.what} at ${place}` : `for this ${wait.what}, at ${place}`;
      return { tone: "wait", text: `${kernel.share(samples)} of samples wait ${end}`, index: wait[other] };
    });
}
