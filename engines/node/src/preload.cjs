// Node runs this before the program, in each process and each worker. It leaves nothing behind that
// the program could see.
"use strict";

/**
 * @typedef {object} Addon
 * @property {(option: string) => void} restart Runs Node again with this option, and without `NODE_OPTIONS`.
 * @property {() => void} prepare Throws if this Node cannot be profiled.
 * @property {(...known: string[]) => void} start Throws unless it reads its arguments and their line right.
 * @property {() => void} save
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

/** Whether Node would have taken options from a file, had we not set `NODE_OPTIONS`. */
function hasMissedOptions() {
  // `node --watch` quotes them anew.
  const [all, ours] = [process.env.NODE_OPTIONS, ourOptions].map((options) => options?.replace(/["\\]/g, "").trim());
  if (all !== ours) return false;
  const namesOptions = process.execArgv.some((argument, index) => {
    const found = /^--env-file(?:-if-exists)?(?:=(.*))?$/s.exec(argument);
    if (!found) return /^--(experimental-)?(default-)?config-file\b/.test(argument);
    // A pipe cannot be read again.
    const file = found[1] ?? process.execArgv[index + 1];
    return fs.statSync(file, { throwIfNoEntry: false })?.isFile() && fs.readFileSync(file).includes("NODE_OPTIONS");
  });
  return namesOptions && require("node:worker_threads").isMainThread;
}

/** Returns whether this process has been restarted, and if so makes it look like any other. */
function hideRestart() {
  if (process.execArgv[0] !== restartOption) return false;
  process.execArgv.shift();
  const options = process.env.NODE_OPTIONS ?? "";
  if (!options.startsWith(ourOptions)) process.env.NODE_OPTIONS = ourOptions + options;
  return true;
}

const fs = require("node:fs");
const ourOptions = process.env.STRPROF_RECORD_OPTION ?? "";
const restartOption = `--require=${__filename}`;
// A process may outlive the command, whose folder is then gone.
const folder = process.env.STRPROF_RECORD_FOLDER;
try {
  const mustRestart = !hideRestart() && hasMissedOptions();
  const isWanted = folder && fs.existsSync(folder) && !isPackageManager();
  const loaded = { exports: /** @type {Addon} */ ({}) };
  if (mustRestart || isWanted) process.dlopen(loaded, `${__dirname}/strprof.node`);
  if (mustRestart) loaded.exports.restart(restartOption);
  if (isWanted) {
    loaded.exports.prepare();
    startOnKnownLine(loaded.exports);
    // Nothing else tells of it in time.
    require("node:diagnostics_channel").subscribe("process.execve", loaded.exports.save);
  }
} catch (error) {
  const cause = error instanceof Error ? error.message : error;
  fs.writeSync(2, `strprof: Node ${process.version} runs unprofiled: ${cause}\n`);
}
delete require.cache[__filename];
