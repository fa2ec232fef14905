/* global test, expect */

function build(entries) {
  let text = "";
  for (let i = 0; i < entries; i++) {
    text += "entry " + i;
    if (text.charCodeAt(0) === 0) break;
  }
  return text;
}
test("it builds", () => expect(build(4000)).toContain("entry"));
