// Control: the documents are in use anyway, or the slices cover most of them.
const docs = [];
const headers = [];
for (let i = 0; i < 20; i++) {
  docs.push(String.fromCharCode(65 + i).repeat(1000000));
  headers.push(docs[i].slice(0, 2000));
  headers.push(String.fromCharCode(97 + i).repeat(1000000).slice(0, 600000));
}
