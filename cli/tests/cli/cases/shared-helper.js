// Many accumulators take turns in one helper.
function add(text, line) {
  return `${text}${line}\n`; // finding: quadratic-copy
}
const logs = Array.from({ length: 40 }, (_, i) => String(i).repeat(5000 + 300 * i));
for (let i = 0; i < 8000; i++) logs[i % 40] = add(logs[i % 40], "entry number " + i);
