// The search is on a line of its own.
let text = "a quoted 'word' in a sentence that goes on for a while. ".repeat(900);
while (text.indexOf("'") >= 0)
  text = text.replace("'", "&#39;"); // finding: quadratic-copy
console.log(text.length);
