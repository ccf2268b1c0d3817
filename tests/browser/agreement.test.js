// For every test input, what the page shows is what the commands print.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { answer, answers, configWith, report, root, run, texts, visit } from "./harness.js";

/** So high that a list has all its rows in the document. */
const tall = (rows) => ({ viewport: { width: 1600, height: Math.max(6000, 40 * rows) } });
/** The inputs with more kernels than this have instances of one template. */
const MOST_OPENED = 60;
const config = configWith("registers = 24");

const inputs = readdirSync(path.join(root, "testdata"), { recursive: true })
  .filter((file) => /\.(cubin|fatbin|o|a|so|whl|capture|ncu-repz?)$/.test(file))
  .map((file) => `testdata/${file}`)
  .sort();

const total = (samples) => Object.values(samples ?? {}).reduce((sum, count) => sum + count, 0);
const known = (figure) => String(figure ?? "?");
const bytes = (stores, loads) => (stores + loads > 0 ? `${stores} / ${loads}` : known(stores));

/** Each row's link, and its cells by their titles. */
function tableOf(page) {
  return page.locator(".kernels").evaluate((table) => {
    const titles = [...table.querySelectorAll(".header > *")].map((title) => title.textContent);
    return [...table.querySelectorAll(".rows .row")].map((row) => ({
      link: row.querySelector("a").hash,
      cells: Object.fromEntries([...row.children].map((cell, at) => [titles[at], cell.textContent])),
    }));
  });
}

/** The record of the kernel that a link names. */
function linked(records, link) {
  const parts = new URLSearchParams(link.slice(1));
  const isIt = ({ name, symbol, arch, cubin }) =>
    [name, symbol].includes(parts.get("kernel")) &&
    arch === parts.get("arch") &&
    cubin.startsWith(parts.get("cubin"));
  const found = records.filter(isIt);
  assert.equal(found.length, 1, link);
  return found[0];
}

function assertRowAgrees(cells, summary) {
  const shared = summary.traffic.shared_spill;
  const expected = {
    Registers: summary.registers === null ? "?" : `${summary.registers}${summary.linked ? "" : "+"}`,
    Peak: `${summary.peak_estimated ? "~" : ""}${known(summary.peak_live)}`,
    Spills: bytes(summary.spill_store_bytes, summary.spill_load_bytes),
    Stack: summary.stack_unbounded ? "∞" : known(summary.stack_bytes),
    ...(shared && { "To shared": bytes(shared.store_bytes, shared.load_bytes) }),
    ...(summary.decoded && {
      Calls: String(summary.calls.length),
      Spikes: String(summary.calls.filter((call) => call.spike).length),
      "Instr.": String(summary.instruction_count),
    }),
  };
  assert.deepEqual({ ...cells, ...expected }, cells);
  if (summary.occupancy) assert.ok(Math.abs(parseInt(cells.Occupancy) - summary.occupancy.percent) <= 0.5);
}

/** The lines of the first function in the source pane, with all that is inlined there collapsed. */
async function firstBodyOf(page) {
  const collapse = page.getByRole("button", { name: "Collapse all" });
  if (await collapse.count()) await collapse.dispatchEvent("click");
  return page.locator(".source .rows").evaluate((list) => {
    const rows = [...list.children];
    const own = rows.slice(0, rows.findIndex((row) => row.matches(".is-space")) >>> 0);
    const text = (row, selector) => row.querySelector(selector)?.textContent ?? "";
    return {
      name: text(own[0], "b"),
      lines: own
        .filter((row) => row.matches(".can-pick"))
        .map((row) => [".line-number", ".live", ".at-peak", ".samples"].map((cell) => text(row, cell))),
      waits: own.map((row) => text(row, ".note.wait").replace("⇄ ", "")).filter(Boolean),
    };
  });
}

async function assertKernelAgrees(page, input, summary, annotated) {
  const shown = await firstBodyOf(page);
  // A listing starts with a launched lambda, which the page shows inside its kernel.
  const body = annotated.bodies.slice(0, 2).find((each) => each.function === shown.name);
  assert.ok(body, shown.name);
  assert.deepEqual(
    shown.lines.map((cells) => cells.slice(0, 3)),
    body.lines.map((line) => [String(line.line), known(line.peak_live), String(line.at_peak || "")]),
  );
  if (!summary.recorded?.samples) return;

  const listing = run("annotate", input, "-k", `^${summary.symbol}$`)
    .stdout.split(/^live /m)[1]
    .split("\n");
  for (const [position, [number, , , share]] of shown.lines.entries()) {
    const printed = listing.find(
      (row) => new RegExp(` ${number}  \\s*\\S`).test(row) && row.includes(` ${share} `),
    );
    assert.equal(share !== "", total(body.lines[position].samples) > 0, `line ${number}`);
    assert.ok(share === "" || printed, `${share} on line ${number}`);
  }
  const waits = listing.flatMap((row) => row.match(/\S+ of samples wait.*/) ?? []);
  assert.deepEqual(shown.waits, waits);
}

for (const input of inputs) {
  const summaries = answers("summary", input);
  if (summaries.length === 0) continue;
  test(`${input} has the figures, wait notes and findings of the commands`, () => {
    const address = report(input, "--config", config);
    const check = async (page) => {
      const rows = await tableOf(page);
      assert.equal(rows.length, summaries.length);
      const listings = answers("annotate", input, "--all");
      for (const [position, { link, cells }] of rows.entries()) {
        const summary = linked(summaries, link);
        assertRowAgrees(cells, summary);
        const annotated = listings.find(
          (each) =>
            each.symbol === summary.symbol &&
            each.arch === summary.arch &&
            each.registers === summary.registers,
        );
        if (!annotated?.bodies.length || position >= MOST_OPENED) continue;
        await page.goto(address + link);
        await page.waitForURL(/at=0x/);
        await assertKernelAgrees(page, input, summary, annotated);
      }

      await page.goto(`${address}#view=findings`);
      await page.getByRole("heading", { name: "Findings" }).waitFor();
      const { findings } = answer("check", input, "--config", config);
      const entries = page.locator(".entry:has(.addresses:not(:empty))");
      assert.equal(await entries.count(), findings.length);
      assert.deepEqual(
        await texts(page, ".entry .addresses:not(:empty)"),
        findings.map(({ rule }) => rule),
      );
      for (const [position, { message, place }] of findings.entries()) {
        const text = await entries.nth(position).textContent();
        assert.ok(
          text.includes(message.slice(0, 100)) && (!place || text.includes(`${place.path}:${place.line}`)),
          text,
        );
      }
    };
    return visit(`${address}#view=kernels`, check, tall(summaries.length));
  });
}
