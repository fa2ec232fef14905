// The accumulator shrinks.
let text = "word,, ".repeat(4000);
while (text.includes(",,")) text = text.replace(/,,/, ""); // finding: quadratic-copy
