// A service that is never idle and leaks nothing. It prints its resident megabytes after each minute.
const pages = new Map();
let render;

function residentBytes() {
  if (typeof process !== "undefined") return process.memoryUsage.rss();
  const file = std.open("/proc/self/statm", "r");
  const pageCount = file.getline().split(" ")[1];
  file.close();
  return pageCount * 4096;
}

function serve(request) {
  // Services compile templates as they go.
  if (request % 500 === 0) render = new Function("row", `return "<li class=v${request}>" + row.name + "</li>"`);
  const rows = Array.from({ length: 1 + (request % 300) }, (_, id) => ({ id, name: `user ${request * id}` }));
  const page = JSON.parse(JSON.stringify(rows)).map(render).join("\n");
  pages.set(`/page/${request % 2000}`, [page, page.slice(20, 90)]);
}

for (let minute = 0, request = 0; minute < 10; minute++) {
  for (const end = Date.now() + 60000; Date.now() < end; ) serve(request++);
  console.log(residentBytes() / 1e6);
}
