// Its types take lines, so the lines that run are not these.
interface Log {
  text: string;
}
function build(entries: number): Log {
  let text: string = "";
  for (let i = 0; i < entries; i++) {
    text += "entry " + i;
    if (text.charCodeAt(0) === 0) break;
  }
  return { text };
}
test("it builds", () => expect(build(4000).text).toContain("entry"));
