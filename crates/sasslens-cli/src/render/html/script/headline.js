// A function's name and main figures.

import { badge, figureText, h, unknown } from "./dom.js";
import { counted } from "./format.js";

/**
 * @param {string} label
 * @param {Child} value
 * @param {string | false | null} remark
 */
function tile(label, value, remark, title = remark || "") {
  const content = h("dd", "", h("b", "", value), h("span", "faint", remark));
  return h("div", { className: "tile", title }, h("dt", "", label), content);
}

/**
 * @param {string} label
 * @param {PageFigure | null} spills
 */
function spillTile(label, spills) {
  if (!spills?.value) return tile(label, spills ? "none" : unknown(), null);
  return tile(label, h("span", "spill", spills.text), "bytes stored / loaded");
}

/** @param {PageRow} row */
function stackTile({ stack, isUnbounded }) {
  if (isUnbounded) return tile("Stack", "∞", "recursion");
  return stack !== 0 && tile("Stack", stack ?? unknown(), stack !== null && "bytes");
}

/** @param {PageOccupancy} occupancy */
function occupancyTile({ percent, threads, isAssumed, hint, explanation }) {
  return tile(`Occupancy, ${threads} threads${isAssumed ? " assumed" : ""}`, percent.text, hint, explanation);
}

/**
 * @param {PageRow} row
 * @param {Child} tools
 * @param {string[]} tried what `what-if` or `tune` found
 */
export function headline(row, tools, tried) {
  const { time, samples, calls, spikes } = row;
  const topStall = samples?.topStall ? `${samples.topStall.share} ${samples.topStall.words}` : null;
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
      tile("Registers", figureText(row.registers), !row.isLinked && "before linking"),
      tile("Peak live", figureText(row.peak), row.isEstimate && "an estimate"),
      spillTile(row.sharedSpills?.value ? "Spills to local memory" : "Spills", row.spills),
      Boolean(row.sharedSpills?.value) && spillTile("Spills to shared memory", row.sharedSpills),
      stackTile(row),
      row.occupancy && occupancyTile(row.occupancy),
      tile("Instructions", row.instructions ?? unknown(), null),
      Boolean(calls) && tile("Calls", calls, spikes !== null && `with ${counted(spikes, "spike")}`),
      time && tile("Mean time", time.mean, time.launches),
      samples && tile("Samples", samples.count, topStall),
    ),
    tried.length > 0 &&
      h(
        "details",
        "tried",
        h("summary", "", tried[0]),
        tried.slice(1).map((text) => h("p", "", text)),
      ),
  );
}
