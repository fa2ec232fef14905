// No single round is large enough by itself.
for (let round = 0; round < 30; round++) {
  let page = "";
  for (let i = 0; i < 200; i++) page = [page, "cell ".repeat(20)].join(""); // finding: quadratic-copy
}
