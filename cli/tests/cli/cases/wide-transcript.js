// Text of two bytes a unit is checked after each line.
let transcript = "", open = 0;
for (let i = 0; i < 5000; i++) {
  const line = "発言 " + i + ": これは長い会話の一行です\n";
  transcript += line;
  if (transcript.charCodeAt(transcript.length - 1) !== 10) open++; // finding: quadratic-copy
}
console.log(open);
