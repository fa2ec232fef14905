// Filters and sorts each table over all of its rows, of which only some are on the page.

/** @typedef {number | string | [string | null, number]} Cell A count, a text, or a text and its key. */

const FIRST_ROWS = 25;
const MORE_ROWS = 200;
/** The tables whose figures are of memory that is held. */
const OF_MEMORY = /^table-(live|widened|pinned|held|duplicates)/;

const counts = new Intl.NumberFormat("en-US");
const names = new Intl.Collator("en", { numeric: true });

/** @param {Cell | undefined} cell */
const keyOf = (cell) => (typeof cell === "number" ? cell : Array.isArray(cell) ? cell[1] : -Infinity);

/** @param {Cell} cell */
const plainText = (cell) => (Array.isArray(cell) ? cell[0] : cell);

/**
 * What a cell selects in the stacks, if it names a line or a function.
 * @param {Element} sheet
 * @param {string | null} heading
 * @param {string[]} texts Those of its row.
 * @returns {DOMStringMap | undefined}
 */
function linkOf(sheet, heading, texts) {
  const metrics = OF_MEMORY.test(sheet.id) ? "held at the peak,held" : "bytes";
  const [first, last] = [texts[0], texts[texts.length - 1]];
  if (heading === "function" || heading === "starts at") return { find: last ? `${first} (${last})` : first, exact: "function", metrics };
  if (heading === "line" || (heading === "holder" && sheet.id !== "table-holders")) return { find: first.split(", held by ")[0], exact: "line", metrics };
  return undefined;
}

/**
 * @param {Cell} cell
 * @param {DOMStringMap | undefined} target
 */
function draw(cell, target) {
  const element = document.createElement("td");
  if (Array.isArray(cell) && cell[0] === null) {
    const bar = element.appendChild(document.createElement("span"));
    bar.className = "bar";
    bar.style.setProperty("--fill", String(cell[1]));
  } else if (typeof cell !== "string") {
    element.className = "number";
    element.textContent = typeof cell === "number" ? counts.format(cell) : cell[0];
  } else if (target && cell) {
    const link = element.appendChild(document.createElement("button"));
    link.textContent = cell;
    Object.assign(link.dataset, target);
  } else {
    element.textContent = cell;
  }
  return element;
}

/**
 * @param {Element} sheet
 * @param {HTMLTableElement} table
 */
function enable(sheet, table) {
  const headings = [...table.querySelectorAll("th")];
  /** @param {string[]} texts */
  const links = (texts) => headings.map((heading) => linkOf(sheet, heading.textContent, texts));
  const [filter, status] = [sheet.querySelector("input"), sheet.querySelector("output")];
  const more = /** @type {HTMLButtonElement | null} */ (sheet.querySelector(".more"));
  /** @type {{cells: Cell[], text: string}[] | undefined} */
  let parsed;
  let limit = Math.max(FIRST_ROWS, table.tBodies[0].rows.length);

  // A large table is read only when it is first used.
  const rows = () =>
    (parsed ??= /** @type {Cell[][]} */ (JSON.parse(sheet.querySelector("script")?.textContent ?? "")).map((cells) => ({
      cells,
      text: cells.map(plainText).join("\n").replaceAll(",", "").toLowerCase(),
    })));

  function show() {
    const query = filter?.value.replaceAll(",", "").trim().toLowerCase() ?? "";
    const found = rows().filter(({ text }) => text.includes(query));
    const shown = found.slice(0, limit).map(({ cells }) => {
      const row = document.createElement("tr");
      const targets = links(cells.map((cell) => `${plainText(cell)}`));
      row.append(...cells.map((cell, column) => draw(cell, targets[column])));
      return row;
    });
    table.tBodies[0].replaceChildren();
    for (const row of shown) table.tBodies[0].append(row);
    if (status) status.value = `${counts.format(shown.length)} of ${counts.format(found.length)} ${query ? "that match" : "rows"}`;
    if (more) more.disabled = shown.length === found.length;
  }

  /** @param {HTMLTableCellElement} heading */
  function sortBy(heading) {
    const [sign, column] = [heading.ariaSort === "descending" ? 1 : -1, heading.cellIndex];
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    /** @type {(a: Cell, b: Cell) => number} */
    const compare = heading.className ? (a, b) => keyOf(a) - keyOf(b) || 0 : (a, b) => names.compare(`${a}`, `${b}`);
    rows().sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
    show();
    table.parentElement?.scrollTo({ top: 0 });
  }

  for (const heading of headings.filter((heading) => heading.textContent)) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.appendChild(button).addEventListener("click", () => sortBy(heading));
  }
  for (const row of table.tBodies[0].rows) {
    const targets = links([...row.cells].map((cell) => cell.textContent ?? ""));
    for (const cell of [...row.cells].filter((cell) => targets[cell.cellIndex] && !cell.className)) {
      cell.replaceWith(draw(cell.textContent ?? "", targets[cell.cellIndex]));
    }
  }
  filter?.addEventListener("focus", rows);
  filter?.addEventListener("input", show);
  more?.addEventListener("click", () => {
    limit += MORE_ROWS;
    show();
  });
}

for (const sheet of document.querySelectorAll(".sheet")) {
  const table = sheet.querySelector("table");
  if (table) enable(sheet, table);
}

export {};
