// What an audit found: for the whole program, and for one function.

import { badge, button, h } from "./dom.js";
import { counted } from "./format.js";
import { kernelLink, link } from "./links.js";
import { definitions } from "./notes.js";

const FINDINGS_AT_ONCE = 100;
const KERNELS_AT_ONCE = 6;

/** @type {Record<Finding["severity"], [tone: "bad" | "notable" | "plain", sign: string]>} */
const SEVERITIES = {
  error: ["bad", "✕"],
  "not judged": ["bad", "?"],
  warning: ["notable", "!"],
  waived: ["plain", "✓"],
};

/**
 * @param {Finding["severity"]} severity
 * @param {Child} label
 */
function severityBadge(severity, label = severity) {
  const [tone, sign] = SEVERITIES[severity];
  return badge(tone, [sign, " ", label]);
}

/**
 * Such as `2 errors`.
 * @param {Finding[]} findings The gravest first.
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
 * @param {Finding[]} findings The gravest first.
 */
export function gravity(findings) {
  const order = ["waived", "warning", "not judged", "error"];
  return order.indexOf(findings[0]?.severity) + findings.length / (findings.length + 1);
}

/**
 * Each row's findings, the gravest first.
 * @param {Overview} overview
 */
export function findingsByRow({ audit, rows }) {
  /** @type {Map<Row, Finding[]>} */
  const all = new Map(audit ? rows.map((row) => [row, []]) : []);
  for (const finding of audit?.findings ?? []) {
    for (const { kernel } of finding.kernels)
      if (typeof kernel === "number") all.get(rows[kernel])?.push(finding);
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
  const more = button("link more", `Show more (${counted(rest.length, noun)} left)`, () =>
    more.replaceWith(...inBatches(rest, count * 4, render, noun)),
  );
  return [...items.slice(0, count).map(render), ...(rest.length > 0 ? [more] : [])];
}

/**
 * @param {Finding} finding
 * @param {Row[]} rows
 * @param {Row | null} only
 */
function findingEntry({ severity, rule, headline, place, facts, kernels }, rows, only) {
  const affected = (/** @type {Affected} */ { kernel, figures }) => {
    const row = typeof kernel === "number" && rows[kernel];
    const name = row
      ? [
          h("a", { className: "code", href: kernelLink(row, { line: place?.line }) }, row.name),
          " ",
          badge("plain", row.arch),
        ]
      : h("code", "", kernel);
    return h("li", "", h("span", "", name), h("span", "", figures));
  };
  const shown = kernels.filter(({ kernel }) => !only || rows[Number(kernel)] === only);
  return h(
    "article",
    "entry",
    h("header", "", severityBadge(severity), h("h3", "", headline), h("code", "addresses faint", rule)),
    place && h("div", "snippet", h("span", "faint", place.name), place.text && h("code", "", place.text)),
    shown.length > 0 && h("ul", "affected", inBatches(shown, KERNELS_AT_ONCE, affected, "kernel")),
    definitions(facts),
  );
}

/**
 * @param {Finding[]} findings
 * @param {Row[]} rows
 * @param {Row | null} only The one function whose figures are shown.
 */
export function findingsPanel(findings, rows, only = null) {
  if (findings.length === 0) return h("p", "empty", "No findings.");
  return h(
    "div",
    "entries",
    inBatches(findings, FINDINGS_AT_ONCE, (each) => findingEntry(each, rows, only), "finding"),
  );
}

/** @param {Audit} audit */
export function verdictBanner({ verdict, grounds }, hasLink = true) {
  const isPassed = verdict === "passed";
  return h(
    "aside",
    `banner ${isPassed ? "is-passed" : "is-failed"}`,
    h("p", "", h("strong", "", `${isPassed ? "✓" : "✕"} The audit ${verdict}: `), grounds),
    hasLink && h("a", { href: link({ view: "findings" }) }, "Findings"),
  );
}

/**
 * @param {Audit} audit
 * @param {Row[]} rows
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
