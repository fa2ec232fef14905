// On V8, each 20-unit cell keeps its block of 200 kB alive. QuickJS copies so short a substring.
const index = {};
for (let b = 0; b < 150; b++) {
  const block = Array.from({ length: 20 }, (_, r) => `${b}.${r}\tsample-name-${10000000 + b}\t` + "7".repeat(10000)).join("\n");
  const row = block.slice(0, block.indexOf("\n"));
  index[b] = row.split("\t")[1];
}
globalThis.keep = index;
