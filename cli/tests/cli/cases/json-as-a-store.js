// The whole store is parsed and written for each new record.
let store = "[]";
for (let id = 0; id < 700; id++) {
  const records = JSON.parse(store);
  records.push({ id, note: "a note of some length, to make the record realistic" });
  store = JSON.stringify(records); // finding: quadratic-copy
}
