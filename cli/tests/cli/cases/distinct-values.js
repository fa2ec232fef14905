// Control: the keys repeat, but the engine interns those, and the values differ.
const text = JSON.stringify(Array.from({ length: 50000 }, (_, i) => ({ "order-state": "state-number-" + i })));
const orders = JSON.parse(text);
console.log(orders.length);
