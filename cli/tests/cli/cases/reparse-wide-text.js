// The parser converts each temporary and frees it before it makes the value.
let latin1 = "é", wide = "日";
for (let i = 0; i < 2000; i++) JSON.parse('"' + (latin1 += "abcdefghijklmnopqrstuvwxyz") + '"'); // finding: quadratic-copy
for (let i = 0; i < 2000; i++) JSON.parse('"' + (wide += "abcdefghijklmnopqrstuvwxyz") + '"'); // finding: quadratic-copy
