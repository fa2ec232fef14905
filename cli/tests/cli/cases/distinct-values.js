// Control: the keys repeat, but the engine interns those, and the values differ.
const text = JSON.stringify(Array.from({ length: 50000 }, (_, i) => ({ "order-state": "state-number-" + i })));
const orders = JSON.parse(text);
console.log(orders.length);
// Nor is a large copy that dies at once a finding.
const kept = "x".repeat(300000);
for (let i = 0; i < 5; i++) kept.localeCompare("x".repeat(300000));
