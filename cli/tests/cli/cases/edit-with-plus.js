// The same through ropes, which the read then flattens.
let board = ".".repeat(40000);
for (let i = 0; i < 2000; i++) {
  const at = (i * 7919) % board.length;
  board = board.slice(0, at) + "#" + board.slice(at + 1); // finding: quadratic-copy
}
