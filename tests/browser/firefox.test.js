// The page in Firefox, which shares no engine with Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";
import { launchFirefox } from "./browser.js";
import { PICKED_INSTRUCTION, answer, hex, report } from "./harness.js";

const CAPTURE = "testdata/recordings/mesh.capture";

test("a kernel opens in Firefox, takes keys, and Back returns to the table", async () => {
  const { name, peak_live: peak, calls } = answer("summary", CAPTURE, "-k", "<true>");
  const browser = await launchFirefox();
  try {
    const page = await browser.newPage();
    const having = (selector, text) =>
      [...document.querySelectorAll(selector)].find((each) => each.textContent.includes(text));
    const find = (selector, text) => page.waitForFunction(having, {}, selector, text);
    const errors = [];
    page.on("pageerror", (error) => errors.push(String(error)));
    await page.goto(report(CAPTURE));
    await (await find(".kernels a", name)).click();
    await find(".inspector", `${peak} live`);
    for (const key of ["Home", "c"]) await page.keyboard.press(key);
    await find(PICKED_INSTRUCTION, hex(calls[0].offset));
    await page.keyboard.press("2");
    await find(".box", "load_node");
    await page.evaluate(() => history.back());
    await page.waitForSelector(".kernels", { visible: true });
    assert.deepEqual(errors, []);
  } finally {
    await browser.close();
  }
});
