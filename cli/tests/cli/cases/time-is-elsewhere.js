// `copy` makes nearly all the bytes, and `search` takes nearly all the time.
function copy() {
  let text = "{}lorem".repeat(2000);
  for (let i = 0; i < 2000; i++) text = text.replace("{}", "x"); // finding: quadratic-copy
}
function search() {
  const text = "a".repeat(3000);
  for (let i = 0; i < 20; i++) /a+b/.test(text);
}
copy();
search();
