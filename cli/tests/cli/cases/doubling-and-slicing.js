// Control: doubling copies twice its result, and slices copy nothing.
let text = "ab";
while (text.length < 30000000) text = text.concat(text);
let rest = text.slice(0, 200000);
while (rest.length > 0) rest = rest.slice(7);
