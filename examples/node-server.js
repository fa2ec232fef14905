// A server that remembers the last page of every visitor, and a client that keeps it busy.
const http = require("node:http");
const lastPages = new Map();

function render(visitor) {
  return Array.from({ length: 200 }, (_, row) => `<li>Order ${row} for ${visitor}</li>`).join("");
}

const server = http.createServer((request, response) => {
  const page = render(request.url.slice(1));
  lastPages.set(request.url, page);
  response.end(page);
});

server.listen(0, "127.0.0.1", async () => {
  for (let visitor = 0; ; visitor++) await (await fetch(`http://127.0.0.1:${server.address().port}/${visitor}`)).text();
});
