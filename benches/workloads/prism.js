typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const Prism = W.load("prismjs/prism.js"),
  source = W.read("mustache/mustache.js");
W.times(12, () => Prism.highlight(source, Prism.languages.javascript, "javascript").length);
