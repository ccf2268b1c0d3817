// What a reader must know about this page: warnings, what was left out, and where it came from.

import { h, prose } from "./dom.js";
import { counted, shellWord } from "./format.js";
import { kernelLink, link } from "./links.js";

/** @type {[word: string, meaning: string][]} */
const GLOSSARY = [
  [
    "live",
    "Register pressure: the registers that hold a value still needed at an instruction, or that it writes.",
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
 * @param {PageOverview} overview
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

/** @param {PageOverview} overview */
export function notesView({ warnings, remarks, omissions, recording, inputs, version }) {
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
    section("Remarks", remarks),
    section("Recording", recording),
    h("section", "card padded", h("h2", "", "Words"), definitions(GLOSSARY)),
  );
}

/**
 * A kernel that has a row but no code on this page.
 * @param {PageOverview} overview
 * @param {PageRow} row
 * @param {HTMLElement} heading
 * @param {HTMLElement | undefined} findings
 */
export function figuresOnlyView({ inputs, options, hasSources }, row, heading, findings) {
  const command = [
    "sasslens",
    "report",
    ...inputs,
    ...options,
    "--arch",
    row.arch,
    "-k",
    row.symbol,
    "-o",
    "kernel.html",
  ];
  const advice = [
    h("p", "", "Its code was left out to keep this page small. This makes a page that has it:"),
    h("pre", "command", command.map(shellWord).join(" ")),
    !hasSources && h("p", "faint", "This page holds no absolute paths, so add their folders again."),
  ];
  const hasNoCode = row.hasDetails || !row.instructions;
  const note = h("div", "card padded", hasNoCode ? h("p", "", "The input holds no code for it.") : advice);
  return h("section", "view", heading, note, findings && h("div", "card", findings));
}

/**
 * For a link that names no kernel of this page, or several.
 * @param {string} name
 * @param {PageRow[]} rows
 * @param {URLSearchParams} parts
 */
export function unclearLinkView(name, rows, parts) {
  const count = rows.length === 0 ? "no kernel" : counted(rows.length, "kernel");
  const choice = (/** @type {PageRow} */ row) => {
    const href = kernelLink(row, { tab: parts.get("tab"), line: parts.get("line") });
    return h(
      "li",
      "",
      h("a", { className: "code", href }, row.name),
      h("span", "faint", ` ${row.arch}, ${row.file}`),
    );
  };
  return h(
    "section",
    "view document",
    h("p", "empty", `This page has ${count} named `, h("code", "", name), "."),
    rows.length > 0 && h("div", "card padded", h("ul", "", rows.map(choice))),
  );
}
