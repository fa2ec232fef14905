// Drops the last row until the serialised list fits a budget.
const rows = Array.from({ length: 1000 }, () => 'r'.repeat(97));
while (JSON.stringify(rows).length > 10001) rows.pop(); // finding: quadratic-copy
