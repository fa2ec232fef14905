// Hands one non-ASCII text to the host 1,000 times; each call converts it to UTF-8.
const text = 'żółć '.repeat(20000), f = std.open('/dev/null', 'w');
for (let i = 0; i < 1000; i++) f.puts(text); // finding: repeated-copy
