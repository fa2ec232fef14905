// Each request writes the same settings out, and then does its own work.
const settings = Array.from({ length: 300 }, (_, i) => ({ key: "feature-" + i, enabled: i % 3 > 0 }));
let sent = 0;
for (let request = 0; request < 600; request++) {
  const seen = {};
  for (let k = 0; k < 3000; k++) seen[(request * k) % 97] = k;
  sent += JSON.stringify(settings).length; // finding: repeated-copy
}
console.log(sent);
