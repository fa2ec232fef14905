// Control: each document is longer than the last and starts alike, but none is made from another.
const rows = Array.from({ length: 3000 }, (_, id) => ({ id, name: "row " + id }));
const lines = rows.map((row) => row.name);
const chunk = "c".repeat(600);
const parts = [];
let doc = "";
for (let size = 1200; size < 3000; size += 6) {
  doc = JSON.stringify(rows.slice(0, size));
  JSON.parse(doc);
}
for (let size = 1200; size < 3000; size += 6) doc = "ab".repeat(size * 10);
for (let size = 1200; size < 3000; size += 6) {
  doc = lines.slice(0, size).join("\n");
  doc.split("\n");
}
for (let size = 1200; size < 3000; size += 6) {
  parts.length = 0;
  for (let i = 0; i < size; i++) parts.push(lines[i]);
  doc = parts.join("\n");
}
for (let size = 1200; size < 3000; size += 6) {
  doc = "";
  for (let i = 0; i < size; i++) doc += lines[i];
  doc.charCodeAt(0);
}
for (let size = 20; size < 300; size++) {
  doc = "";
  for (let i = 0; i < size; i++) doc += chunk;
  doc.charCodeAt(0);
}
