// The length never changes.
let board = ".".repeat(40000);
for (let i = 0; i < 2000; i++) {
  const at = (i * 7919) % board.length;
  board = board.substring(0, at).concat("#", board.substring(at + 1)); // finding: quadratic-copy
}
