// The copying is real, and a small part of the run.
let table = "", prime = 0;
for (let n = 2; n < 2000; n++) {
  for (let d = 2; d < n; d += 3) prime += n % d === 0 ? 1 : 0;
  table = [table, "the number " + n + " has been tried, and it gave " + prime].join("\n"); // finding: quadratic-copy
}
console.log(table.length);
