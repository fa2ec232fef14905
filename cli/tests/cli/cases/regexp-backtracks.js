// Control: four calls of replace take nearly all the time, and copy nothing.
const rules = [[/\*(.+?)\*/g, "<b>$1</b>"], [/_(.+?)_/g, "<i>$1</i>"], [/\w+@\w+\.(\w+)*\.\w{2,}/g, "<a>$&</a>"], [/`(.+?)`/g, "<tt>$1</tt>"]];
function format(text) {
  for (const [pattern, html] of rules)
    text = text.replace(pattern, html);
  return text;
}
for (let i = 0; i < 4; i++) format("hello *you*, write to x@y." + "z".repeat(19) + ".q");
