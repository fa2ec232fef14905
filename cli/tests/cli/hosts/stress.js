// Keeps V8 changing tiers, moving objects and starting and ending workers, for as many seconds as given.
const { Worker, isMainThread, workerData } = require("worker_threads");
const vm = require("vm");
const end = workerData ?? Date.now() + 1000 * process.argv[2];

// A module whose one function calls the function that it imports.
const bytes = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 2, 7, 1, 1, 109, 1, 102, 0, 0, 3, 2, 1, 0, 7, 5, 1, 1, 103, 0, 1, 10, 6, 1, 4, 0, 16, 0, 11];
const kept = [];
const keep = (text) => (kept[(Math.random() * 3000) | 0] = text);
const viaWasm = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes)), { m: { f: () => keep("w".repeat(99) + Math.random()) } }).exports.g;
const deep = (depth, text) => (depth ? deep(depth - 1, text + depth).trim() : text);
function* parts(count) { while (count--) yield `part ${count} €`; }

async function round(number) {
  const add = vm.runInThisContext(`(function add${number}(a, b) { return a + b; })`);
  for (let i = 0; i < 20000; i++) keep(add(i < 19000 ? "a long enough string " : i, i % 999 ? "b" : {}));
  for (let i = 0; i < 300; i++) {
    const text = keep([...parts(20)].join("").replace(/\d+/g, (digits) => digits.padStart(9)));
    keep(Object.keys(JSON.parse(JSON.stringify({ [text + i]: text.slice(20) })))[0]);
    keep(new Proxy({}, { get: (_, key) => key + text }).some.split(/(a+)+r/).sort((a, b) => (a + i).localeCompare(b))[1]);
    try { keep(null[text]); } catch (error) { keep(error.stack); }
    viaWasm();
    await null;
  }
  keep(deep(400, "x") + Buffer.alloc(2e6, number).toString("latin1").slice(9, 99));
  try { deep(1e6, ""); } catch { globalThis.gc({ type: number % 3 ? "minor" : "major" }); }
  await new Promise(setImmediate);
}

function startWorker() {
  const worker = new Worker(__filename, { workerData: Math.min(end, Date.now() + 600) });
  setTimeout(() => worker.terminate(), Math.random() * 900).unref();
  worker.on("exit", () => Date.now() < end && startWorker());
}

(async () => {
  if (isMainThread) startWorker(), startWorker();
  for (let number = 0; Date.now() < end; number++) await round(number);
  if (isMainThread) console.log("done");
})();
