// The columns of the kernel table.

import { badge, figureText, h, meter, unknown } from "./dom.js";
import { gravestBadge, gravity } from "./findings.js";
import { kernelLink } from "./links.js";

const MOST_REGISTERS = 255;

/**
 * @typedef {object} Column
 * @property {string} id As a link names it.
 * @property {string} title
 * @property {string} meaning
 * @property {string} className
 * @property {(row: PageRow) => number | string | null | undefined} key What is unknown sorts last either way.
 * @property {(row: PageRow) => Child} cell
 * @property {boolean} [isAscending] Whether the first click puts the least first.
 */

/** @param {number | null} count */
function countCell(count) {
  return count === null ? unknown() : h("span", count === 0 ? "faint" : "", count);
}

/** @param {PageFigure | null} spills */
function spillCell(spills) {
  return spills?.value ? badge("bad", spills.text) : countCell(spills && 0);
}

/**
 * A long name is cut in its middle, since its start names the template and its end tells the instances apart.
 * @param {string} name
 */
function cuttable(name) {
  const [, start, end] = /^(.{32,})(.{24})$/u.exec(name) ?? [];
  return end ? [h("span", "start", start), h("span", "end", end)] : h("span", "start", name);
}

/** @param {PageRow} row */
function nameCell(row) {
  const title = row.hasDetails
    ? row.fullName
    : `${row.fullName}\n\nFigures only: its code is not on this page`;
  const className = row.hasDetails ? "code" : "code is-figures-only";
  return [
    h("a", { className, href: kernelLink(row), title, tabIndex: -1 }, cuttable(row.name)),
    !row.isKernel && badge("plain", "function"),
  ];
}

/** @param {PageRow} row */
function occupancyCell({ occupancy, isKernel }) {
  if (!occupancy) return isKernel && unknown();
  const { percent, isAssumed, hint } = occupancy;
  return [
    meter("occupancy", [percent.text, isAssumed && "*"], percent.value / 100),
    h("span", "hint-cell faint", hint),
  ];
}

/**
 * A column is there only if it says something about some row. What the table is first sorted by stands next to the
 * names, where it is in sight however narrow the window.
 * @param {PageRow[]} rows
 * @param {Map<PageRow, PageFinding[]>} findings
 * @returns {Column[]}
 */
export function columnsFor(rows, findings) {
  /** @type {(Column | false)[]} */
  const columns = [
    {
      id: "name",
      title: "Kernel",
      meaning: "Its name, without the parts that all share",
      className: "name",
      isAscending: true,
      key: (row) => row.name.toLowerCase(),
      cell: nameCell,
    },
    rows.some((row) => row.arch !== rows[0].arch) && {
      id: "arch",
      title: "Arch",
      meaning: "The architecture that it was compiled for",
      className: "arch",
      isAscending: true,
      key: (row) => row.arch.replace(/\d+/, (number) => number.padStart(3, "0")),
      cell: (row) => h("span", "faint", row.arch),
    },
    findings.size > 0 && {
      id: "findings",
      title: "Findings",
      meaning: "The gravest that the audit found in it",
      className: "findings",
      key: (row) => gravity(findings.get(row) ?? []),
      cell: (row) => gravestBadge(findings.get(row) ?? []) ?? h("span", "faint", "none"),
    },
    rows.some((row) => row.time) && {
      id: "time",
      title: "Time",
      meaning: "On the GPU, over all launches",
      className: "number medium",
      key: (row) => row.time?.total.value,
      cell: (row) => row.time?.total.text ?? unknown(),
    },
    rows.some((row) => row.samples) && {
      id: "samples",
      title: "Samples",
      meaning: "Its share of all samples",
      className: "number medium",
      key: (row) => row.samples?.count,
      cell: ({ samples }) =>
        samples ? meter("samples", samples.share.text, samples.share.value) : unknown(),
    },
    {
      id: "registers",
      title: "Registers",
      meaning: "Allocated to each thread",
      className: "number medium",
      key: (row) => row.registers?.value,
      cell: (row) => meter("live", figureText(row.registers), (row.registers?.value ?? 0) / MOST_REGISTERS),
    },
    {
      id: "peak",
      title: "Peak",
      meaning: "The most registers that are live at once, callees included",
      className: "number",
      key: (row) => row.peak?.value,
      cell: (row) => figureText(row.peak),
    },
    {
      id: "spills",
      title: "Spills",
      meaning: "Bytes stored to / loaded from local memory, each instruction counted once",
      className: "number spills",
      key: (row) => row.spills?.value,
      cell: (row) => spillCell(row.spills),
    },
    rows.some((row) => row.sharedSpills?.value) && {
      id: "shared-spills",
      title: "To shared",
      meaning: "Spills to shared memory: bytes stored / loaded, each instruction counted once",
      className: "number spills",
      key: (row) => row.sharedSpills?.value,
      cell: (row) => spillCell(row.sharedSpills),
    },
    {
      id: "stack",
      title: "Stack",
      meaning: "Bytes of local memory for each thread",
      className: "number",
      key: (row) => (row.isUnbounded ? Infinity : row.stack),
      cell: (row) => (row.isUnbounded ? badge("notable", "∞") : countCell(row.stack)),
    },
    {
      id: "calls",
      title: "Calls",
      meaning: "Call instructions, those that the compiler adds included",
      className: "number",
      key: (row) => row.calls,
      cell: (row) => countCell(row.calls),
    },
    {
      id: "spikes",
      title: "Spikes",
      meaning: "Calls that need many more registers than are held across them",
      className: "number",
      key: (row) => row.spikes,
      cell: (row) => (row.spikes ? badge("notable", row.spikes) : countCell(row.spikes)),
    },
    {
      id: "instructions",
      title: "Instr.",
      meaning: "Instructions, with the callees that were copied in",
      className: "number",
      key: (row) => row.instructions,
      cell: (row) => countCell(row.instructions),
    },
    {
      id: "occupancy",
      title: "Occupancy",
      meaning: "Theoretical occupancy, and what limits it. More of it is not always faster",
      className: "occupancy-cell",
      isAscending: true,
      key: (row) => row.occupancy?.percent.value,
      cell: occupancyCell,
    },
    rows.some((row) => row.samples?.topStall) && {
      id: "stall",
      title: "Top stall",
      meaning: "What its warps most often wait for",
      className: "wide",
      isAscending: true,
      key: (row) => row.samples?.topStall?.words,
      cell: ({ samples }) => samples?.topStall && `${samples.topStall.share} ${samples.topStall.words}`,
    },
  ];
  return columns.filter((column) => column !== false);
}
