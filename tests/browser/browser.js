// Starts the browsers on PATH.

import { existsSync } from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";

export const VIEWPORT = { width: 1440, height: 900 };

/** @param {string} name */
function onPath(name) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = folders.map((folder) => path.join(folder, name)).find(existsSync);
  if (!found) throw new Error(`there is no ${name} on PATH`);
  return found;
}

export function launch() {
  return chromium.launch({ executablePath: onPath("chromium"), args: ["--disable-gpu", "--disable-quic"] });
}

/** Playwright needs its own build of Firefox. Puppeteer drives an unmodified one. */
export function launchFirefox() {
  return puppeteer.launch({
    browser: "firefox",
    executablePath: onPath("firefox-esr"),
    defaultViewport: VIEWPORT,
  });
}
