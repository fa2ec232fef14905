// Other builtins copy too.
let text = "A".repeat(9000);
for (let i = 0; i < 1000; i++) {
  text = text.padEnd(text.length + 9, "€"); // finding: quadratic-copy
  text = text.toLowerCase(); // finding: quadratic-copy
}
