// Control: every page is made from the same template, by a fixed series of passes.
const template = "<p>text</p>".repeat(3000) + "{a}{b}{c}";
for (let page = 0; page < 500; page++) {
  let html = template;
  for (const key of ["{a}", "{b}", "{c}"]) html = html.replace(key, "v".repeat(page));
  (template + page).charCodeAt(0);
  (page + template.slice(0, 10000 + (7919 * page) % 20000) + "...").charCodeAt(0);
}
let text = template.repeat(5);
for (let rule = 0; rule < 40; rule++) text = text.replaceAll(rule % 2 ? "TEXT" : "text", rule % 2 ? "text" : "TEXT");
