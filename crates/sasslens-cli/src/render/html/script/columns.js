// The columns of the kernel table.

import { badge, h, meter, unknown } from "./dom.js";
import { gravestBadge, gravity } from "./findings.js";
import { grouped, percent, rounded, sum } from "./format.js";
import { kernelLink } from "./links.js";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} meaning
 * @property {string} className
 * @property {(row: Row) => number | string | null} key Null is unknown, and sorts last either way.
 * @property {(row: Row) => Child} cell
 * @property {boolean} [isAscending] Whether the first click puts the least first.
 */

/** @param {number | null} count */
function countCell(count) {
  return count === null ? unknown() : h("span", count === 0 ? "faint" : "", grouped(count));
}

/** @param {Row} row */
export function registersText(row) {
  return row.registers === null ? unknown() : `${row.registers}${row.isLinked ? "" : "+"}`;
}

/** @param {Row} row */
export function peakText(row) {
  return row.peak === null ? unknown() : `${row.isEstimate ? "~" : ""}${row.peak}`;
}

/** @param {Row} row */
export function spilledBytes(row) {
  return row.spills && sum(row.spills);
}

/**
 * A long name is cut in its middle, since instances of a template often differ at their ends.
 * @param {string} name
 */
function cuttable(name) {
  const [, start = name, end] = /^(.{32,})(.{28})$/u.exec(name) ?? [];
  return [h("span", "start", start), end];
}

/** @param {Row} row */
function nameCell(row) {
  const link = { className: "code", href: kernelLink(row), title: row.fullName, tabIndex: -1 };
  return [
    h("a", link, cuttable(row.name)),
    !row.isKernel && badge("plain", "function"),
    !row.hasDetails && badge("plain", "figures only"),
  ];
}

/** @param {Row} row */
function occupancyCell({ occupancy, isKernel }) {
  if (!occupancy) return isKernel && unknown();
  const { isAssumed, nextStep: step, limiter } = occupancy;
  const limit = occupancy.percent < 100 && limiter !== "warps" && limiter;
  return [
    meter("occupancy", `${rounded(occupancy.percent)}%${isAssumed ? "*" : ""}`, occupancy.percent / 100),
    h("span", "faint", step ? `${rounded(step.percent)}% at ${step.registers}` : limit),
  ];
}

/** @type {Column[]} */
const BUILD_COLUMNS = [
  {
    title: "Kernel",
    meaning: "Its name, without the parts that all share",
    className: "name",
    isAscending: true,
    key: (row) => row.name.toLowerCase(),
    cell: nameCell,
  },
  {
    title: "Arch",
    meaning: "The architecture that it was compiled for",
    className: "arch",
    isAscending: true,
    key: (row) => row.arch.replace(/\d+/, (number) => number.padStart(3, "0")),
    cell: (row) => h("span", "faint", row.arch),
  },
  {
    title: "Registers",
    meaning: "Allocated to each thread",
    className: "number medium",
    key: (row) => row.registers,
    cell: (row) => meter("live", registersText(row), (row.registers ?? 0) / 255),
  },
  {
    title: "Peak",
    meaning: "The most registers that are live at once, callees included",
    className: "number",
    key: (row) => row.peak,
    cell: peakText,
  },
  {
    title: "Spills",
    meaning: "Bytes stored / loaded, in local and shared memory, each instruction counted once",
    className: "number medium",
    key: spilledBytes,
    cell: (row) => (spilledBytes(row) ? badge("bad", row.spills?.join(" / ")) : countCell(spilledBytes(row))),
  },
  {
    title: "Stack",
    meaning: "Bytes of local memory for each thread",
    className: "number",
    key: (row) => (row.isUnbounded ? Infinity : row.stack),
    cell: (row) => (row.isUnbounded ? badge("notable", "∞") : countCell(row.stack)),
  },
  {
    title: "Calls",
    meaning: "Call instructions, those that the compiler adds included",
    className: "number",
    key: (row) => row.calls,
    cell: (row) => countCell(row.calls),
  },
  {
    title: "Spikes",
    meaning: "Calls that need many more registers than are held across them",
    className: "number",
    key: (row) => row.spikes,
    cell: (row) => (row.spikes ? badge("notable", row.spikes) : countCell(row.spikes)),
  },
  {
    title: "Instr.",
    meaning: "Instructions, with the callees that were copied in",
    className: "number",
    key: (row) => row.instructions,
    cell: (row) => countCell(row.instructions),
  },
  {
    title: "Occupancy",
    meaning: "Theoretical occupancy, and what fewer registers would give",
    className: "wide",
    isAscending: true,
    key: (row) => row.occupancy?.percent ?? null,
    cell: occupancyCell,
  },
];

/**
 * The columns of a recording or an audit are there only if some row has a figure for them.
 * @param {Row[]} rows
 * @param {Map<Row, Finding[]>} findings
 */
export function columnsFor(rows, findings) {
  const samples = sum(rows.map((row) => row.samples ?? 0));
  /** @type {Column[]} */
  const optional = [
    {
      title: "Findings",
      meaning: "The gravest that the audit found in it",
      className: "findings",
      key: (row) => (findings.has(row) ? gravity(findings.get(row) ?? []) : null),
      cell: (row) => gravestBadge(findings.get(row) ?? []) ?? h("span", "faint", "none"),
    },
    {
      title: "Time",
      meaning: "On the GPU, over all launches",
      className: "number medium",
      key: (row) => row.time?.nanoseconds ?? null,
      cell: (row) => row.time?.total ?? unknown(),
    },
    {
      title: "Samples",
      meaning: "Its share of all samples",
      className: "number medium",
      key: (row) => row.samples,
      cell: ({ samples: own }) =>
        own === null ? unknown() : meter("samples", percent(own, samples), own / samples),
    },
    {
      title: "Top stall",
      meaning: "What its warps most often wait for",
      className: "wide",
      isAscending: true,
      key: (row) => row.topStall?.replace(/^\S+/, "") ?? null,
      cell: (row) => row.topStall,
    },
  ];
  return [...BUILD_COLUMNS, ...optional.filter((column) => rows.some((row) => column.key(row) !== null))];
}
