// Keeps 20,000 unflattened ropes of 50 nodes each, over two shared leaves.
const base = 'b'.repeat(9000), row = 'r'.repeat(600), keep = [];
for (let i = 0; i < 20000; i++) {
  let s = base;
  for (let k = 0; k < 50; k++) s += row; // finding: growing-memory
  keep.push(s);
}
