// A flat string plus a rope whose first leaf is short: the engine copies all of the left side.
const big = "c".repeat(1e6), rope = "<" + "d".repeat(600);
for (let i = 0; i < 200; i++) (big + rope).length; // finding: repeated-copy
