// A log of half a megabyte is cut after each message.
let log = "-".repeat(500000), sum = 0;
for (let i = 0; i < 800; i++) {
  for (let k = 0; k < 300; k++) sum = (sum + k * i) % 9973;
  log = (log + "message " + i + "\n").slice(-500000); // finding: repeated-copy
}
console.log(log.length + sum);
