// The regular expression has all the time. Curing the 5.5 MB that it flattens saves next to nothing.
const address = /(\w+)@(\w+)\.com$/;
let text = "lorem ipsum dolor sit amet consectetur ".repeat(700), found = 0;
for (let i = 0; i < 200; i++) {
  text += "x y ";
  if (address.test(text)) found++; // finding: quadratic-copy
}
