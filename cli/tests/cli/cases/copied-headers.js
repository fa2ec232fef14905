// Control: a copy of the header lets its document go.
const headers = [];
for (let i = 0; i < 20; i++) {
  const doc = String.fromCharCode(65 + i).repeat(2000000);
  headers.push(doc.slice(0, 2000).split("").join(""));
}
// A parent that is pinned only while its slice is being copied wastes nothing either.
headers.push("z".repeat(9000000).slice(0, 2000).toUpperCase());
