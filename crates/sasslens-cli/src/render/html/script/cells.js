// The cells that the source, the instructions and the inline tree have in common.

import { button, h, meter, unknown } from "./dom.js";

import { columnTitle } from "./list.js";

/** @typedef {import("./kernel.js").Kernel} Kernel */

/** @param {Kernel} kernel */
export function figureTitles(kernel) {
  return [
    columnTitle("live", "Live", "The most registers that are live here; ◆ marks the kernel’s peak"),
    kernel.samples !== null && [
      columnTitle("samples", "Samples", "The share of this kernel’s samples"),
      columnTitle("stall", "Top stall", "What warps most often wait for here"),
    ],
  ];
}

/**
 * @param {Kernel} kernel
 * @param {number | null | undefined} live Undefined for a row that has no instructions.
 * @param {PageStalls | null} [stalls]
 */
export function figureCells(kernel, live, stalls) {
  const { peak } = kernel;
  const count = live === null && peak === null ? unknown() : live;
  const isPeak = peak !== null && live === peak;
  const share = (stalls?.samples ?? 0) / (kernel.samples || 1);
  const tone = share < 0.01 ? "faint" : "";
  return [
    meter(isPeak ? "live peak" : "live", count, (live ?? 0) / (peak || 1)),
    kernel.samples !== null && [
      meter(`samples ${tone}`, stalls?.share, share),
      h("span", `stall ${tone}`, stalls?.reasons[0].words),
    ],
  ];
}

/**
 * Null for a function that has no library code folded away.
 * @param {Kernel} kernel
 * @param {() => void} toggle
 */
export function libraryButton(kernel, toggle) {
  if (!kernel.details.unfolded) return null;
  const element = button("small", "Library code", toggle, "Open or fold library code (l)");
  return Object.assign(element, { ariaPressed: String(kernel.isUnfolded) });
}
