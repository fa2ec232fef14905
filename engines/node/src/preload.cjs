// Node runs this before the program, in each process and each worker. It leaves nothing behind that
// the program could see.
"use strict";

/**
 * @typedef {object} Addon
 * @property {() => void} prepare Throws if this Node cannot be profiled.
 * @property {(...known: string[]) => void} start Throws unless it reads its arguments and their line right.
 */

/** @param {Addon} addon */
function startOnKnownLine(addon) {
  const flat = "abcdefghijklmnopqrstuvwxyz";
  addon.start(flat, "€uro", flat.concat("0123456789"), flat.slice(3, 23));
}

/** These only start the user's program, and would drown it. */
function isPackageManager() {
  if (!process.argv[1]) return false;
  const script = fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : "";
  return /\/(np[mx]-cli\.js|(pnp[mx]|yarn|corepack)(-[\d.]+)?\.[cm]?js)$/.test(script);
}

const fs = require("node:fs");
// A process may outlive the command, whose folder is then gone.
const folder = process.env.STRPROF_RECORD_FOLDER;
try {
  if (folder && fs.existsSync(folder) && !isPackageManager()) {
    const loaded = { exports: /** @type {Addon} */ ({}) };
    process.dlopen(loaded, `${__dirname}/strprof.node`);
    loaded.exports.prepare();
    startOnKnownLine(loaded.exports);
  }
} catch (error) {
  const cause = error instanceof Error ? error.message : error;
  fs.writeSync(2, `strprof: Node ${process.version} runs unprofiled: ${cause}\n`);
}
delete require.cache[__filename];
