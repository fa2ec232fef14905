typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const { js_beautify } = W.load("js-beautify/js/lib/beautify.js");
const src = W.read("js-yaml/dist/js-yaml.min.js");
W.times(2, () => js_beautify(src).length);
