// The length changes by a thousandth in all.
let text = "x".repeat(1000000);
for (let i = 0; i < 300; i++) text = text.concat("abc"); // finding: quadratic-copy
