// The page in Firefox, which shares no engine with Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";
import { VIEWPORT, launchFirefox } from "./browser.js";
import { PICKED_INSTRUCTION, answer, hex, report, texts } from "./harness.js";

const CAPTURE = "testdata/recordings/mesh.capture";

test("a kernel opens in Firefox, takes keys, and Back returns to the table", async () => {
  const { name, peak_live: peak, calls } = answer("summary", CAPTURE, "-k", "<true>");
  const browser = await launchFirefox();
  try {
    // Firefox cannot emulate media features, which a new page otherwise asks for.
    const media = { colorScheme: null, contrast: null, forcedColors: null, reducedMotion: null };
    const page = await browser.newPage({ viewport: VIEWPORT, ...media });
    const errors = [];
    page.on("pageerror", (error) => errors.push(String(error)));
    await page.goto(report(CAPTURE));
    await page.getByRole("link", { name }).click();
    await page.getByRole("heading", { name: `${peak} live` }).waitFor();
    for (const key of ["Home", "c"]) await page.keyboard.press(key);
    assert.deepEqual(await texts(page, PICKED_INSTRUCTION), [hex(calls[0].offset)]);
    await page.keyboard.press("2");
    await page.locator(".box", { hasText: "load_node" }).waitFor();
    await page.evaluate(() => history.back());
    await page.getByRole("heading", { name: "Kernels" }).waitFor();
    assert.deepEqual(errors, []);
  } finally {
    await browser.close();
  }
});
