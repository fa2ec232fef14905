// Makes 300,000 strings from numbers, of 500 values.
let total = 0;
for (let frame = 0; frame < 600; frame++)
  for (let x = 0; x < 500; x++) total += (x + "px").length;
