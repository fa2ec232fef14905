// One helper serves two callers, and only `remember` keeps what it gets.
const cache = new Map();
function render(i) { return ("<li>" + i + "</li>").repeat(200); } // finding: growing-memory
function respond(i) { return render(i).length; }
function remember(i) { cache.set(i, render(i)); }
for (let i = 0; i < 20000; i++) {
  for (let k = 0; k < 5; k++) respond(i);
  remember(i);
}
