// The flame graph. It holds every stack, and draws only the frames that are in view and can be seen.

/** @typedef {{name: string, unit: string, is_estimated: boolean, own: number[]}} Metric */
/** @typedef {{frames: [string, string, string, string][], callers: number[], frame_of: number[], metrics: Metric[]}} Stacks */

/**
 * A frame, and the nodes of the profile's tree that it stands for. Its callees are merged from
 * theirs when they are first needed.
 * @typedef {{frame: number, nodes: number[], value: number, depth: number, caller?: Box, callees?: Box[]}} Box
 */

/**
 * What the graph shows. A link selects exactly one line or function; typed text matches any part of a name.
 * @typedef {{metric: string, query: string, exact?: string, fromLink?: boolean}} Selection
 */

const ROW_HEIGHT = 20;
const ROWS_IN_VIEW = 18;
const NARROWEST = 3;
const LISTED_CALLERS = 5;

/** @param {string} id */
const part = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const [view, search] = [part("flame"), part("search")];
const surface = /** @type {HTMLElement} */ (view.firstElementChild);

/** @type {Stacks} */
const { frames, callers, frame_of: frameOf, metrics } = JSON.parse(part("stack-data").textContent ?? "");
const searchable = frames.map(([name]) => name.toLowerCase());
/** @type {number[][]} */
const calleesOf = callers.map(() => []);
callers.forEach((caller, node) => calleesOf[caller]?.push(node));

let metric = metrics[0];
/** `line` or `function` while the search holds what a link selected. @type {string | undefined} */
let exact;
let [totals, whole] = [metric.own, 0];
let matches = searchable.map(() => false);
/** @type {Box} */
let zoomed;
/** Where the view was before each zoom. @type {Box[]} */
let trail = [];
/** @type {WeakMap<EventTarget, Box>} */
const drawn = new WeakMap();

/** @param {number} value */
function amount(value) {
  if (metric.unit === "") return `${value.toLocaleString("en-US")} ${value === 1 ? "string" : "strings"}`;
  const units = metric.unit === "B" ? ["B", "kB", "MB", "GB", "TB"] : ["µs", "ms", "s"];
  const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), units.length - 1);
  return `${(value / 1000 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

/** @param {number} value */
function figures(value) {
  const percent = (100 * value) / whole;
  const about = metric.is_estimated && value > 0 && value < whole ? "about " : "";
  return `${about}${amount(value)}, ${percent > 0 && percent < 0.05 ? "<0.1" : percent.toFixed(1)}% of all`;
}

/** @type {(frame: number, which: 0 | 1) => string} */
const nameOf = (frame, which) => frames[frame]?.[which] ?? (search.value.trim() ? "all that match" : "all");

/** @param {Box} box */
const describe = (box) => `${nameOf(box.frame, 0)}: ${figures(box.value)}`;

/**
 * One box for each frame, widest first.
 * @param {number[]} nodes
 * @param {(node: number) => number} frameFor
 * @param {Box} [caller]
 */
function merge(nodes, frameFor, caller) {
  /** @type {Map<number, Box>} */
  const boxes = new Map();
  for (const node of nodes.filter((node) => totals[node] > 0)) {
    const frame = frameFor(node);
    const box = boxes.get(frame) ?? { frame, nodes: [], value: 0, depth: caller ? caller.depth + 1 : 0, caller };
    box.nodes.push(node);
    box.value += totals[node];
    boxes.set(frame, box);
  }
  return [...boxes.values()].sort((a, b) => b.value - a.value);
}

/** @param {Box} box */
const callees = (box) => (box.callees ??= merge(box.nodes.flatMap((node) => calleesOf[node]), (node) => frameOf[node], box));

function draw() {
  const first = Math.floor(view.scrollTop / ROW_HEIGHT);
  const [width, elements] = [surface.clientWidth, document.createDocumentFragment()];
  /** @type {(box: Box, left: number, pixels: number) => void} */
  const place = (box, left, pixels) => {
    if (box.depth < first || box.depth > first + ROWS_IN_VIEW) return;
    const element = elements.appendChild(document.createElement("div"));
    element.style.cssText = `left:${left}px;top:${box.depth * ROW_HEIGHT}px;width:${pixels}px`;
    element.className = box === zoomed ? "current" : box.depth < zoomed.depth ? "caller" : matches[box.frame] ? "match" : "";
    if (pixels > 24) element.textContent = nameOf(box.frame, 1);
    drawn.set(element, box);
  };
  for (let caller = zoomed.caller; caller; caller = caller.caller) place(caller, 0, width);

  // One view's worth more than is shown, so that there is always somewhere to scroll to.
  let deepest = 0;
  for (const pending = [{ box: zoomed, left: 0 }]; pending.length > 0; ) {
    let { box, left } = /** @type {{box: Box, left: number}} */ (pending.pop());
    place(box, left, (width * box.value) / (zoomed.value || 1));
    deepest = Math.max(deepest, box.depth);
    for (const callee of box.depth < first + 2 * ROWS_IN_VIEW ? callees(box) : []) {
      const pixels = (width * callee.value) / zoomed.value;
      if (pixels < NARROWEST) break;
      pending.push({ box: callee, left });
      left += pixels;
    }
  }
  surface.style.height = `${(deepest + 1) * ROW_HEIGHT}px`;
  surface.replaceChildren(elements);
}

/** @param {Box} box */
function look(box) {
  zoomed = box;
  part("zoomed").value = describe(box);
  part("back").disabled = trail.length === 0 && !history.state?.fromLink;
  surface.style.height = `${(box.depth + ROWS_IN_VIEW) * ROW_HEIGHT}px`;
  view.scrollTop = Math.max(0, box.depth - ROWS_IN_VIEW / 3) * ROW_HEIGHT;
  draw();
}

/** @param {Box | undefined} box */
function zoom(box) {
  if (!box || box === zoomed) return;
  trail.push(zoomed);
  look(box);
}

const zoomOut = () => (trail.length === 0 && history.state?.fromLink ? history.back() : look(trail.pop() ?? zoomed));

/** A search puts the outermost frames that match at the top, so that recursion counts once. */
function find() {
  const query = search.value.trim().toLowerCase();
  matches = frames.map(([full, , label, owner], frame) => {
    if (exact) return exact === "function" ? owner === search.value : label === search.value || full === search.value;
    return query !== "" && searchable[frame].includes(query);
  });
  const isWithin = new Uint8Array(callers.length);
  /** @type {number[]} */
  const tops = [];
  callers.forEach((caller, node) => {
    isWithin[node] = caller >= 0 ? isWithin[caller] : 0;
    if (isWithin[node] || (query && !matches[frameOf[node]])) return;
    isWithin[node] = 1;
    tops.push(node);
  });
  /** @type {Box} */
  const root = { frame: -1, nodes: [], value: tops.reduce((sum, node) => sum + totals[node], 0), depth: 0 };
  root.callees = merge(tops, (node) => frameOf[node], root);

  const from = query ? merge(tops, (node) => frameOf[callers[node]] ?? -1).filter(({ frame }) => frame >= 0) : [];
  part("matches").value = query && (tops.length ? `Matches: ${figures(root.value)}.${from.length ? " Called from:" : ""}` : "Nothing matches.");
  part("callers").replaceChildren();
  for (const caller of from.slice(0, LISTED_CALLERS)) {
    const link = part("callers").appendChild(document.createElement("li")).appendChild(document.createElement("button"));
    link.textContent = link.dataset.find = nameOf(caller.frame, 0);
    link.dataset.exact = "line";
    link.after(` ${figures(caller.value)}`);
  }
  trail = [];
  look(root);
  return root.value;
}

function measure() {
  metric = metrics.find(({ name }) => name === part("metric").value) ?? metric;
  totals = [...metric.own];
  whole = 0;
  for (let node = callers.length - 1; node >= 0; node--) {
    if (callers[node] < 0) whole += totals[node];
    else totals[callers[node]] += totals[node];
  }
  return find();
}

/** @param {Selection} selection */
function select(selection) {
  [part("metric").value, search.value, exact] = [selection.metric, selection.query, selection.exact];
  return measure();
}

/** Lets the browser's Back return to what is shown now. */
const remember = () => history.replaceState({ ...history.state, metric: metric.name, query: search.value, exact }, "");

/** @param {number} step */
function neighbour(step) {
  const siblings = zoomed.caller ? callees(zoomed.caller) : [];
  return siblings[siblings.indexOf(zoomed) + step];
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowDown: () => zoom(callees(zoomed)[0]),
  ArrowUp: () => zoom(zoomed.caller),
  ArrowLeft: () => zoom(neighbour(-1)),
  ArrowRight: () => zoom(neighbour(1)),
  Escape: zoomOut,
};

view.addEventListener("keydown", (event) => {
  if (!(event.key in KEYS)) return;
  event.preventDefault();
  KEYS[event.key]();
});
view.addEventListener("click", ({ target }) => zoom(drawn.get(target ?? view)));
view.addEventListener("pointerover", ({ target }) => {
  const box = drawn.get(target ?? view);
  if (box) /** @type {HTMLElement} */ (target).title = describe(box);
});
view.addEventListener("scroll", draw);
addEventListener("resize", draw);
part("back").addEventListener("click", zoomOut);
part("metric").addEventListener("change", () => {
  measure();
  remember();
});
search.addEventListener("input", () => {
  exact = undefined;
  find();
});
search.addEventListener("change", remember);
const restore = () => select(history.state?.metric ? history.state : { metric: metrics[0].name, query: "" });
addEventListener("popstate", restore);

// A finding, a row of a table or a caller leads to its stacks and its code.
document.addEventListener("click", ({ target }) => {
  const { find: query, exact, metrics: wanted } = /** @type {HTMLElement} */ (target).dataset ?? {};
  if (query === undefined) return;
  remember();
  history.pushState({ fromLink: true }, "");
  // The first metric in which it has anything, as a line may take time and make no string.
  const names = [...(wanted?.split(",") ?? [metric.name]), ...metrics.map(({ name }) => name)];
  names.filter((name) => metrics.some((known) => known.name === name)).some((name) => select({ metric: name, query, exact }) > 0);
  remember();
  for (const location of document.querySelectorAll("#excerpts summary span")) {
    if (query === location.textContent || query.endsWith(`(${location.textContent})`)) location.closest("details")?.setAttribute("open", "");
  }
  part("stacks").scrollIntoView();
  view.focus({ preventScroll: true });
});
restore();

export {};
