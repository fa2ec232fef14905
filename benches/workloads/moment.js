typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const moment = W.load("moment/moment.js"),
  format = "dddd, MMMM Do YYYY, h:mm:ss a";
W.times(2000, () => {
  const text = moment.utc(W.rand(2e9) * 1000).format(format);
  return text.length + moment.utc(text, format).date();
});
