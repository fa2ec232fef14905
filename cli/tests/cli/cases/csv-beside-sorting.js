// Half of the work is no string's.
const rows = Array.from({ length: 3000 }, (_, i) => ({ id: (i * 7919) % 3001, name: "customer " + i }));
let csv = "";
for (let round = 0; round < 4; round++) rows.sort((a, b) => (round % 2 ? a.id - b.id : b.id - a.id));
for (const row of rows) csv = csv.concat(row.id + "," + row.name + ",".repeat(60) + "\n"); // finding: quadratic-copy
console.log(csv.length);
