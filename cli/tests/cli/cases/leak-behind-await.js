// Both handlers get their page after an await, and only handleAdmin keeps it.
const audit = [];
async function render(user) {
  await null;
  return JSON.stringify({ user, html: "<li>row</li>".repeat(800) }); // finding: growing-memory
}
async function handlePublic(i) { return (await render("p" + i)).length; }
async function handleAdmin(i) { audit.push(await render("a" + i)); }
(async () => { for (let i = 0; i < 12000; i++) await (i % 4 ? handlePublic(i) : handleAdmin(i)); })();
