typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const JSON5 = W.load("json5/dist/index.js"),
  rows = W.records(300, "de");
W.times(5, () => JSON.stringify(JSON5.parse(JSON5.stringify(rows, null, 2))).length);
