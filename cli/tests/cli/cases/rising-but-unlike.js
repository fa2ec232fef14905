// Control: each document is longer than the last, and starts and ends alike, but its rows are its own.
let doc = "";
for (let size = 1200; size < 2400; size += 6) {
  const rows = Array.from({ length: size }, (_, i) => ({ id: (i * size) % 9973, name: "row" }));
  doc = JSON.stringify({ kind: "export", rows, done: true });
  doc = rows.map((row) => row.name + " " + row.id).join("\n");
}
