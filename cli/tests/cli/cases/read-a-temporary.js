// The accumulator stays a rope, and a copy with a suffix is flattened each time.
let log = "", sum = 0;
for (let i = 0; i < 4000; i++) {
  log += "entry " + i + "\n";
  sum += (log + "end").charCodeAt(0); // finding: quadratic-copy
}
console.log(sum);
