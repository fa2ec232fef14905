// The accumulator grows at its front.
let text = "";
for (let i = 0; i < 4000; i++) {
  text = "line " + i + "\n" + text;
  text.indexOf("\n"); // finding: quadratic-copy
}
