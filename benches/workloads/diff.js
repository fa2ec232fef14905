typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const D = W.load("diff/dist/diff.js"),
  before = W.read("acorn/dist/acorn.js");
const after = before.replace(/startNode/g, "beginNode");
W.times(4, () => D.applyPatch(before, D.createPatch("acorn.js", before, after)).length);
