// A report is joined after each section, only to see how long it is.
const sections = [];
let longest = 0;
for (let i = 0; i < 600; i++) {
  const cells = [];
  for (let k = 0; k < 40; k++) cells.push((i * k * 0.37).toFixed(2));
  sections.push(cells.join(" | "));
  longest = sections.join("\n").length; // finding: quadratic-copy
}
console.log(longest);
