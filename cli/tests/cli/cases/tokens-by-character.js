// On V8, each token is a rope with a node for each character: 16 MB for 0.5 MB of text. On QuickJS they are flat, and all equal.
const source = ("Some static words in a template. ".repeat(30) + "|").repeat(500), tokens = [];
let text = "";
for (let i = 0; i < source.length; i++)
  if (source[i] !== "|") text += source[i]; // finding: duplicates
  else { tokens.push({ text }); text = ""; }
globalThis.keep = tokens;
