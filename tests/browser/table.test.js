// The table of kernels, and what the page says about itself.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import {
  PICKED_LINE,
  answer,
  answers,
  configWith,
  report,
  sasslens,
  scratch,
  texts,
  visit,
} from "./harness.js";

const NAMES = ".kernels .rows a";
const mesh = report("testdata/recordings/mesh.capture");

test("the table sorts as `summary` does, both ways", () =>
  visit(mesh, async (page) => {
    const sorted = (/** @type {string} */ column) =>
      sasslens("summary", "testdata/recordings/mesh.capture", "--sort", column, "--format", "json")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).name);
    assert.deepEqual(await texts(page, NAMES), sorted("time"));
    await page.getByRole("button", { name: "Instr." }).click();
    assert.deepEqual(await texts(page, NAMES), sorted("instructions"));
    await page.getByRole("button", { name: "Instr." }).click();
    assert.deepEqual(await texts(page, NAMES), sorted("instructions").reverse());
  }));

test("search, filter, open and come back, by keys alone", () =>
  visit(mesh, async (page) => {
    await page.keyboard.type("/SPEC o");
    assert.ok((await texts(page, NAMES)).every((name) => name.startsWith("spec_")));
    await page.keyboard.type("pt");
    assert.deepEqual(await texts(page, NAMES), ["spec_opt"]);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "spec_opt" }).waitFor();
    await page.keyboard.type("/(");
    await page.getByText("No kernel matches.").waitFor();
    for (const key of ["Backspace", "Tab", "Enter"]) await page.keyboard.press(key);
    assert.deepEqual((await texts(page, NAMES)).sort(), ["cell_flux<false>", "cell_flux<true>"]);
  }));

test("the browser's back button returns to the table", () =>
  visit(mesh, async (page) => {
    await page.getByRole("link", { name: "spec_base" }).click();
    await page.waitForURL(/at=0x/);
    await page.goBack();
    await page.getByRole("heading", { name: "Kernels" }).waitFor();
    assert.equal((await texts(page, NAMES)).length, 4);
  }));

test("a kernel whose code was left out says so, with a command that brings it", () =>
  visit(
    report("testdata/mesh.cubin", "--details", "1", "--no-sources", "--block-size", "64"),
    async (page) => {
      assert.match((await texts(page, ".banner"))[0], /Left out: 3 functions: figures only/);
      await page.getByRole("link", { name: "spec_opt" }).click();
      const [, , ...args] = (await page.locator(".command").innerText()).split(" ").slice(0, -2);
      await visit(report(...args), async (own) => {
        assert.deepEqual(await texts(own, "h1"), ["spec_opt"]);
        assert.ok((await texts(own, ".sass .offset")).length > 10);
        assert.deepEqual(await texts(own, ".source code"), []);
        assert.match((await texts(own, ".tiles"))[0], /64 threads/);
      });
    },
  ));

test("a page that opens on its only kernel still shows the warnings", () =>
  visit(report("testdata/producers/sm_61.cubin"), async (page) => {
    await page.locator(".workspace").waitFor();
    await page.getByRole("link", { name: "1 warning" }).click();
    await page.getByRole("heading", { name: "Warnings" }).waitFor();
    assert.match((await texts(page, ".document li"))[0], /sm_61 is not decoded/);
  }));

test("an audit's finding leads to the line that causes it", () => {
  const baseline = path.join(scratch, "old.baseline");
  sasslens("baseline", "testdata/audit/taps8.cubin", "-o", baseline);
  const args = ["testdata/audit/taps33.cubin", "--baseline", baseline, "--source-root", "testdata/src"];
  return visit(`${report(...args)}#view=kernels`, async (page) => {
    assert.match((await texts(page, ".banner"))[0], /The audit failed/);
    await page.getByRole("link", { name: "Findings" }).first().click();
    const finding = page.locator(".entry", { hasText: "window" }).first();
    const line = await finding.locator(".snippet code").textContent();
    await finding.getByRole("link").first().click();
    assert.equal((await page.locator(".source [aria-selected=true] code").textContent()).trim(), line);
    await page.keyboard.press("4");
    assert.equal(await finding.getByRole("link").count(), 1);
  });
});

test("of two static kernels with one name, the costly one has the finding", () => {
  const args = ["testdata/page/namesakes.fatbin", "--config", configWith("registers = 32")];
  return visit(report(...args), async (page) => {
    const [findings, registers] = [
      await texts(page, ".rows .findings"),
      await texts(page, ".rows .meter.live"),
    ];
    assert.deepEqual(findings, ["✕ 1 error", "none"]);
    assert.ok(Number(registers[0]) > 32 && Number(registers[1]) <= 32);
    await page.getByRole("link", { name: "Findings" }).first().click();
    await page.locator(".affected a").click();
    await page.locator(".tile", { hasText: `Registers${registers[0]}` }).waitFor();
  });
});

test("a finding that kernels share leads each to its own line", () => {
  const args = ["testdata/page/shared_cause.cubin", "--config", configWith("registers = 16")];
  return visit(`${report(...args)}#view=findings`, async (page) => {
    for (const name of ["squared", "shifted"]) {
      const own = answer("check", ...args, "-k", name).findings[0].place.text.trim();
      assert.equal(await page.locator(".entry").count(), 1);
      await page.locator(".affected").getByRole("link", { name }).click();
      await page.locator(PICKED_LINE, { hasText: own }).waitFor();
      await page.keyboard.press("4");
      await page.locator(".snippet code").waitFor();
      assert.deepEqual(await texts(page, ".snippet code"), [own]);
      await page.goBack();
    }
  });
});

test("a word is sought in names, and in paths only on request", () =>
  visit(report("testdata/memory.cubin", "testdata/mesh.cubin"), async (page) => {
    await page.getByRole("searchbox").fill("testdata");
    assert.deepEqual(await texts(page, NAMES), []);
    await page.getByRole("searchbox").fill("file:mesh");
    assert.equal((await texts(page, NAMES)).length, answers("summary", "testdata/mesh.cubin").length);
  }));

test("at 1024 pixels the sorted column and the start of every name are in sight", async () => {
  const inputs = [["testdata/recordings/mesh.capture"], ["testdata/wrapped.cubin", "testdata/producers"]];
  for (const address of inputs.map((each) => report(...each))) {
    const check = async (page) => {
      for (const sort of ["", "&sort=occupancy"]) {
        await page.goto(`${address}#view=kernels${sort}`);
        const { x, width } = await page.locator("[aria-sort]").boundingBox();
        assert.ok(x + width <= 1024);
        const starts = await page
          .locator(".name .start")
          .evaluateAll((all) =>
            all.map(
              (start) =>
                start.getBoundingClientRect().x >= 0 && start.clientWidth >= Math.min(start.scrollWidth, 190),
            ),
          );
        assert.ok(starts.length > 0 && starts.every(Boolean));
      }
    };
    await visit(address, check, { viewport: { width: 1024, height: 768 } });
  }
});
