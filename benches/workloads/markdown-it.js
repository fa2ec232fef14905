typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const markdown = W.load("markdown-it/dist/markdown-it.js")({ typographer: true }),
  text = W.read("js-yaml/CHANGELOG.md") + W.read("handlebars/README.markdown");
W.times(16, () => markdown.render(text).length);
