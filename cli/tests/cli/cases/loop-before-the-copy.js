// The inner loop has nearly all the time. The copying after it is real, but its cure saves little.
function render(rows) {
  let out = "", h = 0;
  for (let i = 0; i < rows; i++) {
    for (let k = 0; k < 60; k++) { h = (h * 31 + k) % 1000003; h = (h * 17 + i) % 999983; h = (h * 13 + k) % 1000033; h = (h * 7 + i) % 999979; }
    if (!out.endsWith("\n\n\n")) out += "\n"; // finding: quadratic-copy
    out += "abc";
  }
  return out.length + h;
}
for (let r = 0; r < 24; r++) render(4000);
