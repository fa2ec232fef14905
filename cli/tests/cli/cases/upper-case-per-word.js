// The same text is converted for each word, beside real work on that word.
const page = "Some words of a long page, with commas and stops. ".repeat(400);
let hits = 0, hash = 0;
for (let i = 0; i < 500; i++) {
  for (let k = 0; k < 1500; k++) hash = (hash * 31 + k) % 1000003;
  if (page.toUpperCase().charCodeAt(i) === 65) hits++; // finding: repeated-copy
}
console.log(hits + hash);
