// Half of the 20 MB that is held is for one dash in each text.
const kept = [];
for (let i = 0; i < 20; i++) {
  const banner = "/* build " + i + " \u2014 generated */";
  kept.push([banner, "let a=1;\n".repeat(55555)].join("\n")); // finding: needlessly-wide
}
globalThis.keep = kept;
