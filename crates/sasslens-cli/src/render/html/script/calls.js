// Each call of a function: what it is, what it costs, and why NVIDIA's tools show another figure.

import { badge, button, h } from "./dom.js";
import { counted } from "./format.js";
import { definitions } from "./notes.js";

const ADDRESSES_SHOWN = 6;

/**
 * @param {import("./kernel.js").Kernel} kernel
 * @param {(index: number) => void} showInstruction
 */
export function callsPanel(kernel, showInstruction) {
  const { calls } = kernel.details;
  if (calls.length === 0)
    return h(
      "p",
      "empty",
      kernel.details.undecoded
        ? `Calls are unknown: ${kernel.details.undecoded}.`
        : "This code makes no calls.",
    );
  return h(
    "div",
    "entries",
    calls.map((call) => callEntry(kernel, call, showInstruction)),
  );
}

/**
 * @param {import("./kernel.js").Kernel} kernel
 * @param {PageCall} call
 * @param {(index: number) => void} showInstruction
 */
function callEntry(kernel, { title, sites, setsPeak, facts }, showInstruction) {
  const [{ held, inCallee, isSpike }] = sites;
  const addresses = sites
    .slice(0, ADDRESSES_SHOWN)
    .map((site) =>
      button("link", kernel.address(site.index), () => showInstruction(site.index), "Show it in the code"),
    );
  const part = (/** @type {string} */ tone, /** @type {number} */ count, /** @type {string} */ words) => {
    const element = h("span", { className: tone, title: `${count} ${words}` }, `${count} ${words}`);
    element.style.width = `${(100 * count) / Math.max(kernel.registers ?? 1, kernel.peak ?? 1)}%`;
    return count > 0 && element;
  };
  return h(
    "article",
    "entry",
    h(
      "header",
      "",
      h("h3", "", title),
      setsPeak ? badge("bad", "◆ sets the peak") : isSpike && badge("notable", `▼ spike of ${inCallee}`),
      h(
        "span",
        "addresses faint",
        `${counted(sites.length, "call")} at`,
        addresses,
        sites.length > ADDRESSES_SHOWN && "…",
      ),
    ),
    held !== null &&
      h("div", "split", part("held", held, "held"), part("own", inCallee ?? 0, "in the callee")),
    definitions(facts),
  );
}
