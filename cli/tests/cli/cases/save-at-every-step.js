// An object gains one entry at a time, and is serialised whole after each.
const state = { users: {}, version: 0 };
let saved = "";
for (let i = 0; i < 1200; i++) {
  state.users["user" + i] = { name: "Name " + i, admin: false };
  state.version++;
  saved = JSON.stringify(state); // finding: quadratic-copy
}
