// A service that answers requests, and remembers each user's last page. It never ends.

const lastPages = new Map();

function render(user) {
  return `<li>Order for ${user}</li>`.repeat(100);
}

function respond(user) {
  return render(user).length;
}

function remember(user) {
  lastPages.set(user, render(user));
}

for (let request = 0; ; request++) {
  respond(`user ${request}`);
  if (request % 5 === 0) remember(`user ${request}`);
  if (request % 20 === 0) os.sleep(1);
}
