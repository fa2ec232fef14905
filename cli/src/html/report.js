// Draws the charts and works the controls. The figures and labels come from charts.rs.

/** @typedef {{ranges: string[], series: {name: string, counts: number[]}[]}} Lengths */
/** @typedef {{counts: (number | null)[][], logs: (number | null)[][]}} Grid */
/** @typedef {{lefts: string[], rights: string[], ticks: string[], kinds: Record<string, Grid>}} Concats */
/** @typedef {{id: string, parent: string, name: string, label: string, bytes: number, hover: string}} Frame */
/** @typedef {{frames: Frame[], estimated: boolean}} Flame */
/** @typedef {{label: string, time: number}} Mark */
/** @typedef {{interval: string, times: number[], bytes: number[], strings: number[], live: number[] | null, marks: Mark[]}} Timeline */
/** @typedef {{lengths: Lengths | null, concats: Concats | null, flame: Flame | null, timeline: Timeline | null}} Charts */

/** @type {{react(id: string, traces: object[], layout: object, config: object): void}} */
const plotly = Reflect.get(window, "Plotly");

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {string} name */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @type {Charts} */
const charts = JSON.parse(control("chart-data").textContent ?? "");

/** More marks than this get a tick and a tooltip, but no label. */
const LABELLED_MARKS = 12;

/**
 * @param {string} title
 * @param {object} [more]
 */
const axis = (title, more) => ({
  title: { text: title },
  automargin: true,
  gridcolor: colour("rule"),
  zerolinecolor: colour("rule"),
  ...more,
});

/**
 * @param {string} id
 * @param {object[]} traces
 * @param {object} layout
 */
function draw(id, traces, layout) {
  const shared = {
    height: 360,
    margin: { l: 10, r: 10, t: 10, b: 10 },
    paper_bgcolor: colour("paper"),
    plot_bgcolor: colour("paper"),
    font: { color: colour("ink"), family: "system-ui, sans-serif" },
    legend: { orientation: "h", y: 1.02, yanchor: "bottom", traceorder: "normal" },
    // Keeps the zoom when a chart is drawn again.
    uirevision: id,
  };
  plotly.react(id, traces, { ...shared, ...layout }, { displayModeBar: false, responsive: true });
}

/** @param {Lengths} lengths */
function drawLengths({ ranges, series }) {
  const traces = series.map(({ name, counts }, index) => ({
    type: "bar",
    name,
    x: ranges,
    y: counts,
    marker: { color: colour(`series-${index}`), pattern: { shape: ["", "/", "x", "."][index] } },
  }));
  const axes = { xaxis: axis("length", { type: "category" }), yaxis: axis("strings") };
  draw("lengths", traces, { barmode: "stack", hovermode: "x unified", height: 390, ...axes });
}

/** @param {Concats} concats */
function drawConcats({ lefts, rights, ticks, kinds }) {
  const { counts, logs } = kinds[control("concat-kind").value];
  const trace = {
    type: "heatmap",
    x: lefts,
    y: rights,
    z: logs,
    customdata: counts,
    zmin: 0,
    zmax: ticks.length,
    colorscale: "Cividis",
    colorbar: { tickvals: [...ticks.keys()], ticktext: ticks, thickness: 12 },
    hoverongaps: false,
    hovertemplate: "%{x} + %{y}: %{customdata:,}<extra></extra>",
  };
  const category = { type: "category", showgrid: false };
  draw("concats", [trace], { xaxis: axis("left", category), yaxis: axis("right", category) });
}

/** @param {Flame} flame */
function drawFlame({ frames, estimated }) {
  const query = control("flame-search").value.toLowerCase();
  const matches = frames.map(({ name }) => query !== "" && name.toLowerCase().includes(query));
  control("flame-matches").value = query && `Frames that match: ${matches.filter(Boolean).length}.`;
  /** @type {Map<string, number>} */
  const depths = new Map();
  frames.forEach(({ id, parent }) => depths.set(id, (depths.get(parent) ?? 0) + 1));
  const trace = {
    type: "icicle",
    ids: frames.map(({ id }) => id),
    parents: frames.map(({ parent }) => parent),
    labels: frames.map(({ label }, index) => (matches[index] ? `<b>\u25B6 ${label}</b>` : label)),
    values: frames.map(({ bytes }) => bytes),
    hovertext: frames.map(({ hover }) => hover),
    hovertemplate: `%{hovertext}${estimated ? " (estimated)" : ""}<extra></extra>`,
    branchvalues: "total",
    tiling: { orientation: "v", flip: "y" },
    pathbar: { visible: false },
    leaf: { opacity: 1 },
    textposition: "middle left",
    textfont: { color: colour("ink"), size: 12 },
    marker: {
      colors: matches.map((match) => colour(match ? "match" : "frame")),
      line: { color: colour("paper"), width: 1 },
    },
  };
  const height = 20 + 24 * Math.max(...depths.values());
  draw("flame", [trace], { height, uniformtext: { minsize: 9, mode: "hide" } });
}

/** @param {Timeline} timeline */
function drawTimeline({ interval, times, bytes, strings, live, marks }) {
  /** @type {(name: string, y: number[], index: number, yaxis: string) => object} */
  const track = (name, y, index, yaxis) => ({
    name,
    x: times,
    y,
    yaxis,
    mode: "lines",
    line: { shape: "hv", color: colour(`series-${index}`), dash: ["solid", "dot", "dash"][index] },
  });
  const traces = [track(`bytes per ${interval}`, bytes, 0, "y"), track(`strings per ${interval}`, strings, 1, "y2")];
  if (live) traces.push(track("live bytes", live, 2, "y"));
  const labelled = marks.length <= LABELLED_MARKS;
  traces.push({
    name: "marks",
    x: marks.map(({ time }) => time),
    y: marks.map(() => 0),
    text: marks.map(({ label }) => label),
    mode: "markers",
    marker: { symbol: "triangle-up", size: 9, color: colour("ink") },
    hovertemplate: "%{text}<extra></extra>",
  });
  const shapes = (labelled ? marks : []).map(({ label, time }) => ({
    type: "line",
    x0: time,
    x1: time,
    yref: "paper",
    y0: 0,
    y1: 1,
    line: { color: colour("faint"), width: 1 },
    label: { text: label, textposition: "end", xanchor: "right", yanchor: "top" },
  }));
  draw("timeline", traces, {
    shapes,
    xaxis: axis("milliseconds"),
    yaxis: axis("bytes", { rangemode: "tozero", exponentformat: "SI" }),
    yaxis2: axis("strings", { rangemode: "tozero", overlaying: "y", side: "right", showgrid: false }),
  });
}

function drawAll() {
  if (charts.lengths) drawLengths(charts.lengths);
  if (charts.concats) drawConcats(charts.concats);
  if (charts.flame) drawFlame(charts.flame);
  if (charts.timeline) drawTimeline(charts.timeline);
}

/** @param {HTMLTableCellElement} heading */
function sortBy(heading) {
  const table = /** @type {HTMLTableElement} */ (heading.closest("table"));
  const sign = heading.ariaSort === "descending" ? 1 : -1;
  table.querySelectorAll("th").forEach((other) => (other.ariaSort = null));
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  /** @type {(a: HTMLTableRowElement, b: HTMLTableRowElement) => number} */
  const compare = (a, b) => {
    const [x, y] = [a, b].map((row) => row.cells[heading.cellIndex]);
    const numeric = Number(x.dataset.value ?? -Infinity) - Number(y.dataset.value ?? -Infinity);
    return sign * (numeric || (x.textContent ?? "").localeCompare(y.textContent ?? "", "en", { numeric: true }));
  };
  for (const row of [...table.tBodies[0].rows].sort(compare)) table.tBodies[0].append(row);
}

for (const heading of document.querySelectorAll("th")) {
  heading.querySelector("button")?.addEventListener("click", () => sortBy(heading));
}
for (const controls of document.querySelectorAll(".controls")) {
  controls.toggleAttribute("hidden", !Reflect.get(charts, controls.getAttribute("data-for") ?? ""));
}
control("concat-kind").addEventListener("change", () => charts.concats && drawConcats(charts.concats));
control("flame-search").addEventListener("input", () => charts.flame && drawFlame(charts.flame));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
drawAll();
