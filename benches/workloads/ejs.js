typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const ejs = W.load("ejs/ejs.js"),
  rows = W.records(300, "fr");
const page = ejs.compile(
  '<table><% rows.forEach(function (row) { %><tr class="<%= row.active ? "on" : "off" %>"><td><%= row.name %></td><td><%= row.price.toFixed(2) %></td><td><%= row.note %></td></tr>\n<% }) %></table>',
);
W.times(200, () => page({ rows }).length);
