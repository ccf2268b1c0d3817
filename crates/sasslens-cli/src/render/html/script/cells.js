// The cells that the source, the instructions and the inline tree have in common.

import { h, meter, unknown } from "./dom.js";
import { samplesIn } from "./format.js";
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
 * @param {Stalls | undefined} stalls
 */
export function figureCells(kernel, live, stalls = {}) {
  const { peak } = kernel.row;
  const samples = samplesIn(stalls);
  const count = live === null && peak === null ? unknown() : live;
  const isPeak = peak !== null && live === peak;
  const share = samples / (kernel.samples || 1);
  return [
    meter(isPeak ? "live peak" : "live", count, (live ?? 0) / (peak || 1)),
    kernel.samples !== null && [
      meter(share < 0.01 ? "samples faint" : "samples", kernel.share(samples), share),
      h("span", share < 0.01 ? "stall faint" : "stall", kernel.topStall(stalls)),
    ],
  ];
}
