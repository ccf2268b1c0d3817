// What a reader must know about this page: warnings, what was left out, and where it came from.

import { h, prose } from "./dom.js";
import { counted } from "./format.js";
import { link } from "./links.js";

/** @type {[word: string, meaning: string][]} */
const GLOSSARY = [
  [
    "live",
    "Registers that hold a value still needed at an instruction, or that it writes. Calls are followed.",
  ],
  ["peak", "The highest live count of a line, function or kernel, callees included. It is never a sum."],
  ["at peak", "How many of the registers that are live at the kernel’s peak a line or function filled."],
  ["held", "Registers that are live across a call."],
  ["spike", "A call that needs many more registers than are held across it."],
  ["samples", "How often a warp was seen at an instruction. A line also has the samples of what it calls."],
  ["nvdisasm", "Its count, which Nsight Compute shows too, adds a fixed set of registers at every call."],
];

/** @param {[label: string, text: string][]} entries */
export function definitions(entries) {
  return h(
    "dl",
    "",
    entries.map(([label, text]) => [h("dt", "", label), h("dd", "", prose(text))]),
  );
}

/**
 * The first few notes, above the table.
 * @param {Overview} overview
 */
export function notesBanner({ warnings, omissions }) {
  const notes = [
    ...warnings.map((text) => ["Warning", text]),
    ...omissions.map((text) => ["Left out", text]),
  ];
  const [first, others] = [notes.slice(0, 3), notes.slice(3)];
  const more = others.length > 0 ? counted(others.length, "more note") : "All notes";
  return (
    notes.length > 0 &&
    h(
      "aside",
      "banner",
      h(
        "ul",
        "",
        first.map(([kind, text]) => h("li", { title: text }, h("strong", "", `${kind}: `), prose(text))),
      ),
      h("a", { href: link({ view: "notes" }) }, more),
    )
  );
}

/** @param {Overview} overview */
export function notesView({ warnings, omissions, recording, inputs, version }) {
  const section = (/** @type {string} */ title, /** @type {string[]} */ items, none = "") =>
    (items.length > 0 || none) &&
    h(
      "section",
      "card padded",
      h("h2", "", title),
      items.length > 0
        ? h(
            "ul",
            "",
            items.map((item) => h("li", "", prose(item))),
          )
        : h("p", "faint", none),
    );
  return h(
    "section",
    "view document",
    h(
      "header",
      "",
      h("h1", "", "Notes"),
      h("p", "faint", `Made by sasslens ${version} from ${inputs.join(", ")}`),
    ),
    section("Warnings", warnings, "None."),
    section("Left out of this page", omissions, "Nothing."),
    section("Recording", recording),
    h("section", "card padded", h("h2", "", "Words"), definitions(GLOSSARY)),
  );
}
