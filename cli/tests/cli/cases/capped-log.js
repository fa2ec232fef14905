// Keeps the last 128,000 units of a log by appending and cutting on every 100-unit message.
const msg = 'm'.repeat(99) + '\n';
let log = '';
for (let i = 0; i < 12000; i++) {
  log += msg;
  if (log.length > 128000) log = log.slice(-128000); // finding: repeated-copy
}
