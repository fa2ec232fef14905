typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const esprima = W.load("esprima/dist/esprima.js"),
  source = W.read("moment/moment.js");
W.times(3, () => esprima.parseScript(source, { tokens: true, comment: true }).tokens.length);
