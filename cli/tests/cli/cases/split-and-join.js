// The text is taken apart and put together for each change.
let text = Array.from({ length: 1000 }, (_, i) => `<${i}> and some filling`).join(" ");
for (let i = 0; i < 1000; i++) {
  const words = text.split(" ");
  words[i * 4] = "value";
  text = words.join(" "); // finding: quadratic-copy
}
