// perfetto.mjs ENGINE_FOLDER TRACE SQL: prints the one text that a query of Perfetto's trace
// processor gives. The processor is WebAssembly in a web worker, and speaks protocol buffers.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { withPage } from "./chromium.mjs";

const [engine, trace, sql] = process.argv.slice(2);

const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
const field = (number, bytes) => [...varint(number * 8 + 2), ...varint(bytes.length), ...bytes];
const request = (sequence, method, argument) => field(1, [8, sequence, 16, method, ...argument]);
const [APPEND, FINALIZE, QUERY] = [1, 2, 3];
const requests = [
  request(0, APPEND, field(101, readFileSync(trace))),
  request(1, FINALIZE, []),
  request(2, QUERY, field(103, field(1, Buffer.from(`select '<<' || hex((${sql})) || '>>' as answer`)))),
].flat();

const server = createServer(({ url }, response) => response.end(url.includes("_") ? readFileSync(join(engine, basename(url))) : ""));
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const replies = await withPage({}, async (page) => {
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  return page.evaluate(async (bytes) => {
    const { port1, port2 } = new MessageChannel();
    new Worker("engine_bundle.js").postMessage(port2, [port2]);
    port1.postMessage(new Uint8Array(bytes));
    let text = "";
    await new Promise((done) => {
      setTimeout(done, 60000);
      port1.onmessage = ({ data }) => /<<\w*>>/.test((text += new TextDecoder().decode(data))) && done();
    });
    return text;
  }, requests);
});
server.close();
const answer = /<<(\w*)>>/.exec(replies);
if (!answer) throw new Error(`no answer in: ${replies}`);
console.log(Buffer.from(answer[1], "hex").toString());
