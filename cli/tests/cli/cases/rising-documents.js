// None of these is made from the one before, but each has all of it and a little more.
const rows = Array.from({ length: 3000 }, (_, id) => ({ id, name: "row " + id }));
const lines = rows.map((row) => row.name);
let doc = "";
for (let size = 1200; size < 3000; size += 6) doc = JSON.stringify(rows.slice(0, size)); // finding: quadratic-copy
for (let size = 1200; size < 3000; size += 6) doc = lines.slice(0, size).join("\n"); // finding: quadratic-copy
