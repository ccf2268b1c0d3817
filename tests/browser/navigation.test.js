// Back, reload, links and the keyboard.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PICKED_INSTRUCTION, PICKED_LINE, configWith, report, texts, visit } from "./harness.js";

const many = report(
  "testdata/causes.cubin",
  "testdata/calls.cubin",
  "testdata/mesh.cubin",
  "testdata/producers",
  "--details",
  "30",
);
const mesh = report("testdata/mesh.cubin");
const flux = `${mesh}#kernel=cell_flux<true>`;
const SMALL = { viewport: { width: 1200, height: 640 } };

const scrollTop = (page, selector) => page.locator(selector).evaluate((element) => element.scrollTop);
const scrollTo = (page, selector, top) =>
  page.locator(selector).evaluate((element, y) => element.scrollTo(0, y), top);
const hasKeyboard = (page, selector) =>
  page.locator(selector).evaluate((element) => element.contains(document.activeElement));

/** Leaves the view by a link, and returns by Back, then by a reload, and checks it each time. */
async function assertSurvives(page, selector, look) {
  const expected = await look();
  await page.getByRole("link", { name: "Notes" }).first().click();
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    await page.locator(selector).first().waitFor();
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    assert.deepEqual(await look(), expected);
  }
}

test("Back and reload keep the table's search, filter, order and scroll position", () =>
  visit(
    many,
    async (page) => {
      await page.getByRole("searchbox").fill("file:cubin");
      await page.getByRole("button", { name: "With code on this page" }).click();
      await page.getByRole("button", { name: "Instr." }).click();
      await scrollTo(page, ".kernels", 90);
      await assertSurvives(page, ".kernels .rows .row", async () => [
        await page.getByRole("searchbox").inputValue(),
        await texts(page, "[aria-sort], [aria-pressed=true], .status, #kernels-5"),
        await scrollTop(page, ".kernels"),
      ]);
      assert.equal(await scrollTop(page, ".kernels"), 90);
    },
    SMALL,
  ));

test("Back and reload keep a kernel's pick, expanded lines, zoom and scroll position", () =>
  visit(
    flux,
    async (page) => {
      const line = page.locator(".source .row", { hasText: "p[i] = load_node" });
      await line.getByRole("button").click();
      await line.locator("code").click();
      for (const key of "n+") await page.keyboard.press(key);
      await scrollTo(page, ".source", 60);
      await assertSurvives(page, PICKED_LINE, async () => [
        await texts(page, `${PICKED_LINE}, ${PICKED_INSTRUCTION}`),
        await page.locator(".source").getAttribute("aria-rowcount"),
        await page.locator("canvas").evaluate((canvas) => canvas.toDataURL()),
        await scrollTop(page, ".source"),
      ]);
    },
    SMALL,
  ));

test("a link works on any page that has the kernel, and says so if that is another build", async () => {
  let link = "";
  await visit(`${report("testdata/audit/taps33.cubin", "testdata/audit/taps8.cubin")}`, async (page) => {
    await page.locator(".kernels .rows a").first().click();
    await page.waitForURL(/at=0x/);
    link = new URL(page.url()).hash;
  });
  const at = new URLSearchParams(link).get("at").slice(2);
  await visit(report("testdata/audit/taps33.cubin", "testdata/mesh.cubin") + link, async (page) => {
    assert.deepEqual(await texts(page, PICKED_INSTRUCTION), [at]);
    assert.equal(await page.getByRole("alert").count(), 0);
  });
  await visit(report("testdata/audit/taps40.cubin") + link, async (page) => {
    assert.match(await page.getByRole("alert").innerText(), /another build/);
  });
});

test("a link that may mean several kernels offers each", () =>
  visit(`${report("testdata/page/namesakes.fatbin")}#kernel=smooth`, async (page) => {
    assert.equal(await page.locator(".document a").count(), 2);
  }));

test("Ctrl+click opens another tab and leaves this one alone", () =>
  visit(many, async (page) => {
    const opened = page.context().waitForEvent("page");
    await page
      .locator(".kernels .rows a")
      .first()
      .click({ modifiers: ["Control"] });
    await (await opened).locator(".workspace").waitFor();
    assert.deepEqual(await texts(page, "h1"), ["Kernels"]);
  }));

test("a view that has just opened takes keys, even those pressed while it was unpacked", () =>
  visit(`${mesh}#view=kernels&search=cell_flux<true>`, async (page) => {
    await page.evaluate(() => {
      for (const key of ["Enter", "Home", "ArrowDown"]) {
        document.activeElement.dispatchEvent(
          new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }),
        );
      }
    });
    await page.locator(PICKED_LINE, { hasText: "blockIdx.x" }).waitFor();
    await page.keyboard.press("3");
    assert.ok(await hasKeyboard(page, "[role=tabpanel]:not([hidden])"));
  }));

test("the keyboard stays where it was after expanding, sorting and following a link", async () => {
  await visit(flux, async (page) => {
    await page.locator(".source .row", { hasText: "p[i] = load_node" }).getByRole("button").click();
    assert.ok(await hasKeyboard(page, ".source"));
    await page.locator(".source button.note").first().click();
    assert.ok(await hasKeyboard(page, ".source"));
    await page.locator(".values .link").first().press("Enter");
    assert.ok(await hasKeyboard(page, ".inspector"));
    await page.locator(".stepper button").last().press("Enter");
    assert.ok(await hasKeyboard(page, ".stepper"));
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Instr." }).press("Enter");
    for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
    await page.locator(".headline", { hasText: "1 of" }).waitFor();
  });
  await visit(report("testdata/mesh.cubin", "--config", configWith("registers = 16")), async (page) => {
    await page.getByRole("link", { name: "Findings" }).first().press("Enter");
    assert.ok(await hasKeyboard(page, ".document"));
  });
});
