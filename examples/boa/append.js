// Boa has no ropes, so a plain append copies all that came before.
function build(lines) {
  let log = "";
  for (let i = 0; i < lines; i++) {
    log += "entry " + i + "\n";
  }
  return log;
}
console.log(build(10000).length);
