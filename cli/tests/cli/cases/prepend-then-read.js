// The accumulator grows at its front.
let text = "", sum = 0;
for (let i = 0; i < 4000; i++) {
  text = "line " + i + "\n" + text;
  sum += text.indexOf("\n"); // finding: quadratic-copy
}
console.log(sum);
