// The engine has no `RegExp.$1`, which showdown reads after `test`.
const exec = RegExp.prototype.exec;
RegExp.prototype.test = function (text) {
  const match = exec.call(this, text);
  RegExp.$1 = match?.[1];
  return match !== null;
};

const { Converter } = require("showdown");
new Converter().makeHtml("Some <b>bold</b> words and <code>code</code> here.\n".repeat(1500));
