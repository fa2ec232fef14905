// The engine has no `RegExp.$1`, which showdown reads after `test`.
const exec = RegExp.prototype.exec;
RegExp.prototype.test = function (text) {
  const match = exec.call(this, text);
  if (match) [, RegExp.$1, RegExp.$2] = match;
  return match !== null;
};

const { Converter } = require("showdown");
new Converter().makeHtml("Some *words* and `code`.\n\n<div>a block</div>\n\n".repeat(600));
