// Keeps a bounded tail of a stream, starting from the empty string.
let tail = '';
for (let i = 0; i < 5000; i++) tail = (tail + 'line ' + i + '\n').slice(-16000); // finding: repeated-copy
