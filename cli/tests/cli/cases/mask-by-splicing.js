// Masks each escape in a long line by rebuilding the line around it.
const re = /\\./g;
let line = 'some\\_text'.repeat(4000), m;
while ((m = re.exec(line))) // finding: quadratic-copy
  line = line.slice(0, m.index) + '..' + line.slice(m.index + 2);
