// The accumulator stays a rope, and a copy with a suffix is flattened each time.
let log = "";
for (let i = 0; i < 4000; i++) {
  log += "entry " + i + "\n";
  (log + "end").charCodeAt(0); // finding: quadratic-copy
}
