// Writes orders as CSV, and makes sure that each row ends in a line feed.
function toCsv(orders) {
  let csv = "id,customer,total\n";
  for (const order of orders) {
    csv += `${order.id},${order.customer},${order.total.toFixed(2)}`;
    if (!csv.endsWith("\n")) csv += "\n";
  }
  return csv;
}

const orders = Array.from({ length: 20000 }, (_, id) => ({ id, customer: `Customer ${id % 97}`, total: id / 7 }));
console.log(toCsv(orders).length);
