// Control: 12 MB of lines pile up within one call, and are all freed when it returns.
const block = Array.from({ length: 150 }, (_, i) => Array.from({ length: 1000 }, (_, k) => `chr${i}\t${k}\t${"0|1\t".repeat(8)}\n`).join("")).join("");
function query(text, from, count) {
  return text.split("\n").slice(from, from + count);
}
query(block, 500, 10);
