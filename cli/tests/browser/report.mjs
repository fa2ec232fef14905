// report.mjs PAGE empty|full SCREENSHOT_PREFIX: works the controls of an HTML report.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { withPage } from "./chromium.mjs";

const [file, kind, screenshots] = process.argv.slice(2);

async function workCharts(page) {
  for (const chart of ["flame", "lengths", "concats", "timeline"]) await page.waitForSelector(`#${chart} svg`);

  const heat = () => page.evaluate(() => document.querySelector("#concats image")?.getAttribute("href"));
  const allKinds = await heat();
  await page.selectOption("#concat-kind", "buffer");
  assert.notEqual(await heat(), allKinds);
  await page.selectOption("#concat-kind", "all");

  await page.fill("#flame-search", "REPEAT");
  await page.fill("#flame-search", ".js:");
  assert.match(await page.locator("#flame-matches").textContent(), /match: [1-9]/);
  await page.locator("#flame text", { hasText: "\u25B6" }).first().waitFor({ state: "attached" });

  const level = () => page.evaluate(() => document.getElementById("flame").data[0].level);
  const frame = page.locator("#flame .slice .surface").nth(1);
  await frame.scrollIntoViewIfNeeded();
  await frame.click({ force: true });
  await page.waitForFunction(() => document.getElementById("flame").data[0].level);
  assert.notEqual(await level(), "all");
}

async function workSorting(page) {
  const column = () => page.locator("#table-totals td:nth-child(2)").evaluateAll((cells) => cells.map((cell) => +cell.dataset.value));
  for (const sign of [-1, 1]) {
    await page.locator("#table-totals th button").nth(1).click();
    const values = await column();
    assert.deepEqual(values, [...values].sort((a, b) => sign * (a - b)));
  }
}

await withPage({ viewport: { width: 1280, height: 1500 }, offline: true }, async (page) => {
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.url() === url || /^(data|blob):/.test(request.url()) || faults.push(request.url()));
  await page.goto(url);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await page.waitForTimeout(500);
    await page.screenshot({ path: `${screenshots}-${colorScheme}.png` });
  }

  if (kind === "empty") assert.equal(await page.locator(".chart:empty").count(), 4);
  else await workCharts(page);
  await workSorting(page);
  assert.equal(await page.locator("main img, main a").count(), 0, "a name became markup");
  assert.deepEqual(faults, []);
});
