// report.mjs PAGE empty|full|large SCREENSHOT_PREFIX: works the controls of an HTML report.
// `large` is the page of the TypeScript workload.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { withPage } from "./chromium.mjs";

const [file, kind, screenshots] = process.argv.slice(2);
const url = pathToFileURL(file).href;

async function workFlame(page) {
  const [frames, zoomed] = [page.locator("#flame > div > div"), () => page.locator("#zoomed").textContent()];
  assert.match(await zoomed(), /^all: [^a].*100\.0% of all/, "an exact total is no estimate");
  assert.ok((await page.locator("#flame").boundingBox()).height < 400);
  assert.ok((await frames.filter({ hasText: /./ }).count()) >= (kind === "large" ? 15 : 2));

  const [all, deep] = [await zoomed(), frames.filter({ hasText: /./ }).last()];
  await deep.click();
  assert.notEqual(await zoomed(), all);
  assert.ok((await page.locator("#flame .caller").count()) > 0, "callers stay in view");
  await page.click("#back");
  assert.equal(await zoomed(), all);
  await page.locator("#flame").press("ArrowDown");
  assert.notEqual(await zoomed(), all);
  await page.keyboard.press("Escape");
  assert.equal(await zoomed(), all);

  await page.locator("#table-lines tbody button", { hasText: /\.js:/ }).first().click();
  assert.match(await page.locator("#matches").textContent(), /^Matches: /);
  assert.equal(await page.locator("#excerpts details[open] mark").count(), 1);
  await page.keyboard.press("Escape");
  await page.waitForFunction(() => document.getElementById("search").value === "");
  await page.selectOption("#metric", "bytes");
  assert.equal(await zoomed(), all);
  await page.selectOption("#metric", "strings");
  assert.match(await zoomed(), / strings, /);
  await page.selectOption("#metric", "bytes");
}

/** Each link of these tables selects exactly its row's total, and Back undoes that. */
async function workLinks(page) {
  const faults = await page.evaluate(async () => {
    const [faults, part] = [[], (id) => document.getElementById(id)];
    const links = [...document.querySelectorAll("#table-lines tbody button, #table-functions tbody button, .finding button")];
    for (const link of links) {
      const total = link.closest("tr")?.cells[4].textContent;
      link.click();
      const said = part("matches").value.replace("about ", "");
      // A row without bytes is shown by what else it has. One that only made rope nodes may have nothing.
      const mayBeEmpty = total && !/[1-9]0*%/.test(link.closest("tr").textContent);
      const isRight = total && total !== "0 B" ? said.startsWith(`Matches: ${total},`) : mayBeEmpty || /^Matches: [0.]*[1-9]/.test(said);
      if (!isRight) faults.push(`${link.textContent}: ${total} became ${said}`);
      history.back();
      await new Promise((resolve) => addEventListener("popstate", resolve, { once: true }));
      if (part("search").value || part("matches").value || part("metric").value !== "bytes") faults.push(`Back from ${link.textContent}`);
    }
    return links.length > 4 ? faults : ["no links"];
  });
  assert.deepEqual(faults, []);
}

async function workCharts(page) {
  await page.locator("#concats").scrollIntoViewIfNeeded();
  const colours = () => page.locator(".heat i").evaluateAll((cells) => cells.map((cell) => getComputedStyle(cell).backgroundColor).join());
  const allKinds = await colours();
  await page.selectOption("#concats select", "unknown");
  assert.notEqual(await colours(), allKinds);
  await page.selectOption("#concats select", "all");

  for (const [chart, reading] of [["#concats", / \+ .*(buffer|tree|compound|unknown)/], ["#lengths", /ascii/], ["#timeline", / at /]]) {
    await page.locator(`${chart} .chart`).first().press("ArrowRight");
    assert.match(await page.locator(`${chart} output`).textContent(), reading);
  }
  assert.ok((await page.locator(".track i").last().boundingBox()).width > 1, "the last interval has a width");
  assert.equal(await page.locator("#lengths tr").last().locator("td").last().textContent(), "100.0%");
}

async function workTables(page) {
  const sheet = page.locator("#table-lengths");
  await sheet.scrollIntoViewIfNeeded();
  await sheet.locator("th button").first().click();
  const longest = await page.locator("#table-totals tr", { hasText: "longest" }).locator("td").nth(1).textContent();
  assert.equal(await sheet.locator("tbody td").first().textContent(), longest.replaceAll(",", ""));
  await sheet.locator("th button").first().click();
  if (await sheet.locator("input").count()) {
    await sheet.locator("input").fill(`${longest} `);
    assert.equal(await sheet.locator("tbody tr").last().locator("td").first().textContent(), longest.replaceAll(",", ""));
    await sheet.locator("input").fill("");
  }
}

await withPage({ viewport: { width: 1280, height: 1100 }, offline: true }, async (page) => {
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.url() === url || request.url().startsWith("data:") || faults.push(request.url()));
  await page.goto(url);
  for (const [width, colorScheme] of [[400, "dark"], [400, "light"], [1280, "dark"], [1280, "light"]]) {
    await page.setViewportSize({ width, height: 1100 });
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${screenshots}-${width}-${colorScheme}.png` });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  }

  for (const work of kind === "empty" ? [] : [workLinks, workFlame, workCharts, workTables]) await work(page);
  assert.equal(await page.locator("main img, main a:not(.index a)").count(), 0, "a name became markup");
  assert.deepEqual(faults, []);
});

await withPage({ viewport: { width: 400, height: 900 }, javaScriptEnabled: false }, async (page) => {
  await page.goto(url);
  assert.equal(await page.getByText("No strings were made").count(), kind === "empty" ? 1 : 0);
  if (kind === "empty") return;
  const figure = await page.locator("#table-lines td.number").first().boundingBox();
  assert.ok(figure.x + figure.width < 400, "a narrow window shows figures");
});
