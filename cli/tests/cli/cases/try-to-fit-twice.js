// `show` makes the same few values again and again: the innermost 32,768 times.
function show(v, pad) {
  if (typeof v !== "object") return JSON.stringify(v);
  const line = "{" + Object.keys(v).map((k) => k + ": " + show(v[k], "")).join(", ") + "}";
  if (line.length < 10) return line;
  return "{\n" + Object.keys(v).map((k) => pad + "  " + k + ": " + show(v[k], pad + "  ")).join(",\n") + "\n" + pad + "}";
}
let doc = "a long innermost value";
for (let d = 0; d < 15; d++) doc = { key: doc };
show(doc, "");
