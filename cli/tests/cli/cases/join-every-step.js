// The parts are kept in an array, but joined each time.
const parts = [];
for (let i = 0; i < 2500; i++) {
  parts.push("entry " + i);
  parts.join("\n"); // finding: quadratic-copy
}
