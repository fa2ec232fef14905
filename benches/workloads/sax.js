typeof std !== "undefined" ? std.loadScript("common.js") : require("./common.js");
const sax = W.load("sax/lib/sax.js");
const toXml = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;");
const items = W.records(500).map((row) => `<item id="${row.id}" by="${row.name}">${toXml(row.note)}</item>`);
const xml = `<feed>${items.join("\n")}</feed>`;
W.times(40, () => {
  const parser = sax.parser(true);
  let units = 0;
  parser.ontext = (text) => (units += text.length);
  parser.onattribute = (attribute) => (units += attribute.value.length);
  parser.write(xml).close();
  return units;
});
