// A cache's key is the same 12 kB of JSON, made anew for each look-up.
const schema = {}, clients = new Map();
for (let t = 0; t < 20; t++) schema["table" + t] = Array.from({ length: 20 }, (_, c) => ({ name: "col" + c, type: "text" }));
function clientFor(tables) {
  const key = JSON.stringify(tables); // finding: repeated-copy
  if (!clients.has(key)) clients.set(key, { rows: 0 });
  return clients.get(key);
}
for (let i = 0; i < 1000; i++) clientFor(schema).rows++;
