// speed.mjs PAGE: prints the milliseconds to an HTML report's first paint, of its slowest keystroke, and of a zoom.

import { pathToFileURL } from "node:url";
import { withPage } from "./chromium.mjs";

/** The milliseconds from an event to the end of the layout that it causes. */
const timed = (page, selector, type, value) =>
  page.locator(selector).last().evaluate((element, [type, value]) => {
    element.focus();
    const start = performance.now();
    if (value) element.value = value;
    element.dispatchEvent(new Event(type, { bubbles: true }));
    document.body.getBoundingClientRect();
    return performance.now() - start;
  }, [type, value]);

await withPage({ viewport: { width: 1280, height: 1100 }, offline: true }, async (page) => {
  await page.goto(pathToFileURL(process.argv[2]).href);
  await page.waitForFunction(() => performance.getEntriesByName("first-contentful-paint").length);
  const paint = await page.evaluate(() => performance.getEntriesByName("first-contentful-paint")[0].startTime);
  const zoom = await timed(page, "#flame > div > div", "click");
  const keystrokes = [];
  for (const field of ["#search", "#table-lengths input", "#table-lines input"]) {
    for (const text of ["e", "ev", "n1", "12"]) keystrokes.push(await timed(page, field, "input", text));
  }
  console.log(paint, Math.max(...keystrokes), zoom);
});
