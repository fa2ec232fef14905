// Turns 50,000 orders into a CSV file. One line makes it far slower than it should be.

const cities = ["Lisbon", "Zürich", "São Paulo", "Kraków", "Oslo"];

function loadOrders(count) {
  const orders = Array.from({ length: count }, (_, id) => ({
    id,
    city: cities[id % cities.length],
    total: ((id * 7919) % 10000) / 100,
  }));
  return JSON.parse(JSON.stringify(orders));
}

function toCsv(orders) {
  let csv = "id,city,total";
  for (const order of orders) {
    if (!csv.endsWith("\n")) csv += "\n";
    csv += order.id + "," + order.city + "," + order.total.toFixed(2);
  }
  return csv;
}

// With --marks, these start phases.
performance.mark?.("load");
const orders = loadOrders(50000);
performance.mark?.("export");
console.log(toCsv(orders).length, "characters of CSV");
