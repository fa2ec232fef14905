// Keeps 60,000 parsed values of four units, of which only four differ.
const wire = '[' + '"open","done","held","lost",'.repeat(15000) + '0]';
const rows = JSON.parse(wire); // finding: duplicates
