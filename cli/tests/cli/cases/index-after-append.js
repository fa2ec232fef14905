// V8 flattens a rope to index it. QuickJS does not.
let text = "", ends = 0;
for (let i = 0; i < 20000; i++) {
  text += "line " + i + ";";
  if (text[text.length - 1] === ";") ends++;
}
