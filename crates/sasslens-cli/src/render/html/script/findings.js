// What an audit found: for the whole program, and for one function.

import { badge, button, h } from "./dom.js";
import { counted } from "./format.js";
import { kernelLink, link } from "./links.js";
import { definitions } from "./notes.js";

const FINDINGS_AT_ONCE = 100;
const KERNELS_AT_ONCE = 6;

/** @type {Record<PageFinding["severity"], [tone: "bad" | "notable" | "plain", sign: string]>} */
const SEVERITIES = {
  error: ["bad", "✕"],
  "not judged": ["bad", "?"],
  warning: ["notable", "!"],
  waived: ["plain", "✓"],
};

/**
 * @param {PageFinding["severity"]} severity
 * @param {Child} label
 */
function severityBadge(severity, label = severity) {
  const [tone, sign] = SEVERITIES[severity];
  return badge(tone, [sign, " ", label]);
}

/**
 * Such as `2 errors`.
 * @param {PageFinding[]} findings The gravest first.
 */
export function gravestBadge(findings) {
  if (findings.length === 0) return null;
  const [{ severity }] = findings;
  const count = findings.filter((finding) => finding.severity === severity).length;
  return severityBadge(
    severity,
    severity === "error" || severity === "warning" ? counted(count, severity) : severity,
  );
}

/**
 * A number to sort by.
 * @param {PageFinding[]} findings The gravest first.
 */
export function gravity(findings) {
  const order = ["waived", "warning", "not judged", "error"];
  return order.indexOf(findings[0]?.severity) + findings.length / (findings.length + 1);
}

/**
 * Each row's findings, the gravest first.
 * @param {PageOverview} overview
 */
export function findingsByRow({ audit, rows }) {
  /** @type {Map<PageRow, PageFinding[]>} */
  const all = new Map(audit ? rows.map((row) => [row, []]) : []);
  for (const finding of audit?.findings ?? []) {
    for (const { row } of finding.kernels) {
      if (row !== null) all.get(rows[row])?.push(finding);
    }
  }
  return all;
}

/**
 * The first items, and a button that brings more.
 * @template Item
 * @param {Item[]} items
 * @param {number} count
 * @param {(item: Item) => HTMLElement} render
 * @param {string} noun
 * @returns {HTMLElement[]}
 */
function inBatches(items, count, render, noun) {
  const rest = items.slice(count);
  const more = button("link more", `Show more (${counted(rest.length, noun)} left)`, () => {
    const added = inBatches(rest, count * 4, render, noun);
    more.replaceWith(...added);
    // The button had the keyboard, which goes on from where it stood.
    const heir = added[0].querySelector("a") ?? Object.assign(added[0], { tabIndex: -1 });
    heir.focus();
  });
  return [...items.slice(0, count).map(render), ...(rest.length > 0 ? [more] : [])];
}

/**
 * @param {PageFinding} finding
 * @param {PageRow[]} rows
 * @param {PageRow | null} only
 */
function findingEntry({ severity, rule, headline, place, facts, kernels }, rows, only) {
  const shown = kernels.filter(({ row }) => !only || (row !== null && rows[row] === only));
  // Each kernel has a line of its own, which for one cause need not be the same.
  const snippet = only ? shown[0].place : place;
  const affected = (/** @type {PageAffected} */ kernel) => {
    const own = kernel.place?.name !== snippet?.name && kernel.place?.line;
    const figures = h("span", "", kernel.figures, own && h("span", "faint", ` at ${own}`));
    return h("li", "", h("span", "", affectedName(kernel, rows)), figures);
  };
  return h(
    "article",
    "entry",
    h("header", "", severityBadge(severity), h("h3", "", headline), h("code", "addresses faint", rule)),
    snippet &&
      h("div", "snippet", h("span", "faint", snippet.name), snippet.text && h("code", "", snippet.text)),
    shown.length > 0 && h("ul", "affected", inBatches(shown, KERNELS_AT_ONCE, affected, "kernel")),
    definitions(only ? shown[0].facts : facts),
  );
}

/**
 * @param {PageAffected} kernel
 * @param {PageRow[]} rows
 */
function affectedName({ row, name, place }, rows) {
  if (row === null) return h("code", "", name);
  const href = kernelLink(rows[row], { line: place?.line });
  return [h("a", { className: "code", href }, rows[row].name), " ", badge("plain", rows[row].arch)];
}

/**
 * @param {PageFinding[]} findings
 * @param {PageRow[]} rows
 * @param {PageRow | null} only The one function whose figures are shown.
 */
export function findingsPanel(findings, rows, only = null) {
  if (findings.length === 0) return h("p", "empty", "No findings.");
  return h(
    "div",
    "entries",
    inBatches(findings, FINDINGS_AT_ONCE, (each) => findingEntry(each, rows, only), "finding"),
  );
}

/** @param {PageAudit} audit */
export function verdictBanner({ verdict, isPassed, grounds }, hasLink = true) {
  return h(
    "aside",
    `banner ${isPassed ? "is-passed" : "is-failed"}`,
    h("p", "", h("strong", "", `${isPassed ? "✓" : "✕"} The audit ${verdict}: `), grounds),
    hasLink && h("a", { href: link({ view: "findings" }) }, "Findings"),
  );
}

/**
 * @param {PageAudit} audit
 * @param {PageRow[]} rows
 */
export function findingsView(audit, rows) {
  return h(
    "section",
    "view document",
    h("h1", "", "Findings"),
    verdictBanner(audit, false),
    audit.notes.length > 0 &&
      h(
        "div",
        "card padded",
        h(
          "ul",
          "",
          audit.notes.map((note) => h("li", "", note)),
        ),
      ),
    h("div", "card", findingsPanel(audit.findings, rows)),
  );
}
