typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const M = W.load("mustache/mustache.js"),
  rows = W.records(400);
const page = "<ul>{{#rows}}\n<li id={{id}}>{{name}} &lt;{{email}}&gt;{{#active}} *{{/active}}: {{note}}</li>{{/rows}}\n</ul>";
W.times(100, () => M.render(page, { rows }).length);
