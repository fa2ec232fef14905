typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
globalThis.self = globalThis;
const nunjucks = W.load("nunjucks/browser/nunjucks.js"),
  rows = W.records(300);
const page = nunjucks.compile(
  "{% for row in rows %}<h2>{{ loop.index }}. {{ row.name | upper }}</h2><p>{{ row.note | truncate(60) }} {{ row.email | urlencode }}</p>\n{% endfor %}",
);
W.times(80, () => page.render({ rows }).length);
