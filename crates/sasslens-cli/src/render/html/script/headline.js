// A function's name and main figures.

import { peakText, registersText, spilledBytes } from "./columns.js";
import { badge, h, unknown } from "./dom.js";
import { counted, grouped, rounded } from "./format.js";

/**
 * @param {string} label
 * @param {Child} value
 * @param {string | false | null} remark
 */
function tile(label, value, remark, title = remark || "") {
  return h(
    "div",
    { className: "tile", title },
    h("dt", "", label),
    h("dd", "", h("b", "", value), h("span", "faint", remark)),
  );
}

/** @param {Occupancy} occupancy */
function occupancyTile({ percent, nextStep, threads, source, limiter, isAssumed }) {
  const step = nextStep && `${nextStep.registers} would give ${rounded(nextStep.percent)}%`;
  const limit = percent < 100 && `limited by ${limiter}`;
  const title = [`Blocks of ${threads} threads (${source})`, limit].filter(Boolean).join(", ");
  return tile(
    `Occupancy, ${threads} threads${isAssumed ? " assumed" : ""}`,
    `${rounded(percent)}%`,
    step || limit,
    title,
  );
}

/**
 * @param {Row} row
 * @param {Child} tools
 */
export function headline(row, tools) {
  const { spills, stack, time, samples, spikes } = row;
  const spilled = spilledBytes(row) ? h("span", "spill", spills?.join(" / ")) : spills ? "none" : unknown();
  return h(
    "header",
    "headline",
    h(
      "div",
      "title",
      h("h1", { className: "code", title: `${row.fullName}\n\n${row.symbol}\n\n${row.file}` }, row.name),
      badge("plain", row.arch),
      !row.isKernel && badge("plain", "function"),
      h("span", "tools", tools),
    ),
    h(
      "dl",
      "tiles",
      tile("Registers", registersText(row), !row.isLinked && "before linking"),
      tile("Peak live", peakText(row), row.isEstimate && "an estimate"),
      tile("Spills", spilled, Boolean(spilledBytes(row)) && "bytes stored / loaded"),
      row.isUnbounded
        ? tile("Stack", "∞", "recursion")
        : stack !== 0 && tile("Stack", stack ?? unknown(), stack !== null && "bytes"),
      row.occupancy && occupancyTile(row.occupancy),
      tile("Instructions", grouped(row.instructions), null),
      row.calls !== null &&
        row.calls > 0 &&
        tile("Calls", grouped(row.calls), spikes !== null && `with ${counted(spikes, "spike")}`),
      time && tile("Mean time", time.mean, counted(time.launches, "launch", "launches")),
      samples !== null && tile("Samples", grouped(samples), row.topStall),
    ),
  );
}
