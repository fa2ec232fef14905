typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const qs = W.load("qs/dist/qs.js"),
  rows = W.records(200, "es");
W.times(2000, (i) => qs.stringify(qs.parse(qs.stringify({ filter: rows[i % 200], page: [i, 20] }))).length);
