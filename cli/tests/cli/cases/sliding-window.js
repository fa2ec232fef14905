// A bounded tail of a stream costs the same for each line: much, but not quadratic.
let tail = Array.from({ length: 2000 }, (_, i) => "old " + i).join("\n");
for (let i = 0; i < 5000; i++) tail = (tail + "line " + i + "\n").slice(-16000); // finding: repeated-copy
