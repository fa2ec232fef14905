// User Timing, for `--marks`. The shell evaluates this, and calls the result.

/**
 * @typedef {{ name: string, entryType: string, startTime: number, duration: number, detail: unknown }} Entry
 * @typedef {{ startTime?: unknown, start?: unknown, end?: unknown, duration?: unknown, detail?: unknown }} Options
 */
(function install(
  /** @type {(name: string) => void} */ startPhase,
  /** @type {(value: unknown) => unknown} */ clone,
) {
  const now = performance.now.bind(performance);
  /** @type {Entry[]} */
  let entries = [];
  /** The time of the latest mark of each name. @type {Map<string, number>} */
  const marks = new Map();

  /** @type {(value: unknown) => number} */
  function timestamp(value) {
    const time = Number(value);
    if (!(time >= 0 && time < Infinity)) throw new TypeError("a time must be finite, and not negative");
    return time;
  }

  /** A number is a time, and anything else the name of a mark. @type {(value: unknown) => number} */
  function timeOf(value) {
    const time = typeof value === "number" ? timestamp(value) : marks.get(`${value}`);
    if (time === undefined) throw new SyntaxError("no such performance mark");
    return time;
  }

  /** @type {(value: unknown) => boolean} */
  const isOptions = (value) => value === undefined || typeof value === "object" || typeof value === "function";

  /** @type {(name: string, entryType: string, startTime: number, duration: number, detail: unknown) => Entry} */
  function add(name, entryType, startTime, duration, detail) {
    const entry = { name, entryType, startTime, duration, detail: detail === undefined ? null : clone(detail) };
    entries.push(Object.freeze(Object.defineProperty(entry, "toJSON", { value: () => ({ ...entry }) })));
    return entry;
  }

  /** @type {(name: unknown, type: unknown) => (entry: Entry) => boolean} */
  const matching = (name, type) => (entry) =>
    (name === undefined || entry.name === `${name}`) && (type === undefined || entry.entryType === `${type}`);

  /** @type {(name: unknown, type: unknown) => Entry[]} */
  const find = (name, type) => entries.filter(matching(name, type)).sort((a, b) => a.startTime - b.startTime);

  /** @type {(name: unknown, type: string) => void} */
  function clear(name, type) {
    const matches = matching(name, type);
    entries = entries.filter((entry) => !matches(entry));
  }

  Object.assign(performance, {
    /** @type {(name: unknown, options?: Options | null) => Entry} */
    mark(name, options = undefined) {
      if (arguments.length === 0 || !isOptions(options)) throw new TypeError("mark takes a name, and an object");
      const time = options?.startTime === undefined ? now() : timestamp(options.startTime);
      const entry = add(`${name}`, "mark", time, 0, options?.detail);
      marks.set(entry.name, time);
      startPhase(entry.name);
      return entry;
    },

    /** @type {(name: unknown, from?: unknown, endMark?: unknown) => Entry} */
    measure(name, from = undefined, endMark = undefined) {
      if (arguments.length === 0) throw new TypeError("measure takes a name");
      const { start, end, duration, detail } = /** @type {Options} */ ((isOptions(from) && from) || {});
      const ends = [start, end].filter((time) => time !== undefined).length;
      const isGiven = ends > 0 || duration !== undefined || detail !== undefined;
      if (isGiven && (endMark !== undefined || ends === 0 || (ends === 2 && duration !== undefined))) {
        throw new TypeError("measure takes a start or an end, and at most two of start, end and duration");
      }
      let [startTime, endTime] = [0, now()];
      if (endMark !== undefined) endTime = timeOf(`${endMark}`);
      else if (end !== undefined) endTime = timeOf(end);
      else if (duration !== undefined) endTime = timeOf(start) + timestamp(duration);
      if (start !== undefined) startTime = timeOf(start);
      else if (duration !== undefined) startTime = endTime - timestamp(duration);
      else if (!isOptions(from)) startTime = timeOf(`${from}`);
      return add(`${name}`, "measure", startTime, endTime - startTime, detail);
    },

    /** @type {(name?: unknown) => void} */
    clearMarks(name = undefined) {
      clear(name, "mark");
      if (name === undefined) marks.clear();
      else marks.delete(`${name}`);
    },
    /** @type {(name?: unknown) => void} */
    clearMeasures: (name = undefined) => clear(name, "measure"),
    getEntries: () => find(undefined, undefined),
    /** @type {(type: unknown) => Entry[]} */
    getEntriesByType: (type) => find(undefined, `${type}`),
    /** @type {(name: unknown, type?: unknown) => Entry[]} */
    getEntriesByName: (name, type = undefined) => find(`${name}`, type),
  });
});
