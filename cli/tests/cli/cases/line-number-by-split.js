// Finds the line number of every match by splitting all the text before it.
const src = ('call(' + 'a'.repeat(43) + ')\n').repeat(2000);
let sum = 0;
for (let at = 0; at < src.length; at += 50)
  sum += src.slice(0, at).split('\n').length; // finding: repeated-copy
