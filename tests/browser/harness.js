// Makes pages with the built command, and opens them. Any console message or request fails the test.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { VIEWPORT, launch } from "./browser.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const scratch = mkdtempSync(path.join(tmpdir(), "sasslens-page-"));

const target = path.resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
const binary = process.env.SASSLENS ?? path.join(target, "debug/sasslens");
const browser = await launch();
let pages = 0;

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** @param {string[]} args */
export function run(...args) {
  return spawnSync(binary, args, { cwd: root, env: {}, encoding: "utf8", maxBuffer: 1 << 28 });
}

/**
 * The output of a command that must succeed.
 * @param {string[]} args
 */
export function sasslens(...args) {
  const { status, stdout, stderr } = run(...args);
  assert.equal(status, 0, stderr);
  return stdout;
}

/**
 * The records of a command's JSON, whatever its verdict.
 * @param {string[]} args
 */
export function answers(...args) {
  const lines = run(...args, "--format", "json").stdout.split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** @param {string[]} args */
export function answer(...args) {
  return answers(...args)[0];
}

/**
 * The path of a configuration that gives every kernel this budget.
 * @param {string} budget
 */
export function configWith(budget) {
  const file = path.join(scratch, `${++pages}.toml`);
  writeFileSync(file, `[[budget]]\n${budget}\n`);
  return file;
}

/** @param {number} offset */
export const hex = (offset) => offset.toString(16).padStart(4, "0");

export const PICKED_LINE = ".source [aria-selected=true]";
export const PICKED_INSTRUCTION = ".sass [aria-selected=true] .offset";

/**
 * The address of a new page.
 * @param {string[]} args
 */
export function report(...args) {
  const file = path.join(scratch, `${++pages}.html`);
  sasslens("report", ...args, "-o", file);
  return pathToFileURL(file).href;
}

/**
 * @param {string} address
 * @param {(page: import("playwright-core").Page, complaints: string[]) => Promise<void>} check
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export async function visit(address, check, options = {}) {
  const page = await browser.newPage({ viewport: VIEWPORT, offline: true, ...options });
  /** @type {string[]} */
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("request", (request) => request.isNavigationRequest() || complaints.push(request.url()));
  try {
    await page.goto(address);
    await page.locator(".view").waitFor();
    await check(page, complaints);
  } finally {
    await page.close();
    assert.deepEqual(complaints, []);
  }
}

/**
 * The text of each match, with its white space made plain.
 * @param {import("playwright-core").Page} page
 * @param {string} selector
 */
export async function texts(page, selector) {
  const all = await page.locator(selector).allTextContents();
  return all.map((text) => text.replace(/\s+/g, " ").trim());
}
