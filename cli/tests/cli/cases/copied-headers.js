// Control: a copy of the header lets its document go.
const headers = [];
for (let i = 0; i < 20; i++) {
  const doc = String.fromCharCode(65 + i).repeat(2000000);
  headers.push(doc.slice(0, 2000).split("").join(""));
}
