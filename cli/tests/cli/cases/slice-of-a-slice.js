// Line 5 keeps 200 documents of 100,000 units alive.
const keep = [];
for (let i = 0; i < 200; i++) {
  const doc = String(i).padEnd(100000, "a");
  keep.push(doc.slice(1).slice(0, 2000)); // finding: pinned-by-slices
}
