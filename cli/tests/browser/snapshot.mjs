// snapshot.mjs SCRIPT OUT: runs a script in a blank page, and saves the page's heap as DevTools does.

import { appendFileSync } from "node:fs";
import { withPage } from "./chromium.mjs";

const [script, out] = process.argv.slice(2);
await withPage({ offline: true }, async (page) => {
  await page.addScriptTag({ path: script });
  const tools = await page.context().newCDPSession(page);
  tools.on("HeapProfiler.addHeapSnapshotChunk", ({ chunk }) => appendFileSync(out, chunk));
  await tools.send("HeapProfiler.takeHeapSnapshot");
});
