// Control: two pages take turns. Among samples, one of them often comes several times in a row.
const pages = ["<p>one</p>".repeat(1000), "<li>another</li>".repeat(625)];
for (let i = 0; i < 40000; i++) (pages[(i % 3) & 1] + "\n").charCodeAt(0);
