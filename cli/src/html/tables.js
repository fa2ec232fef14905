// Filters and sorts each table over all of its rows, of which only some are on the page.

/** @typedef {number | string | [string | null, number]} Cell A count, a text, or a text and its key. */

const FIRST_ROWS = 25;
const MORE_ROWS = 200;
/** Columns whose cells name a place in the stacks. */
const PLACES = ["line", "function", "starts at"];

const counts = new Intl.NumberFormat("en-US");
const names = new Intl.Collator("en", { numeric: true });

/** @param {Cell | undefined} cell */
const keyOf = (cell) => (typeof cell === "number" ? cell : Array.isArray(cell) ? cell[1] : -Infinity);

/** @param {Cell} cell */
const plainText = (cell) => (Array.isArray(cell) ? cell[0] : cell);

/**
 * @param {Cell} cell
 * @param {boolean} isPlace
 */
function draw(cell, isPlace) {
  const element = document.createElement("td");
  if (Array.isArray(cell) && cell[0] === null) {
    const bar = element.appendChild(document.createElement("span"));
    bar.className = "bar";
    bar.style.setProperty("--fill", String(cell[1]));
  } else if (typeof cell !== "string") {
    element.className = "number";
    element.textContent = typeof cell === "number" ? counts.format(cell) : cell[0];
  } else if (isPlace && cell) {
    const link = element.appendChild(document.createElement("button"));
    link.textContent = link.dataset.find = cell;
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
  const isPlace = headings.map((heading) => PLACES.includes(heading.textContent ?? ""));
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
    const query = filter?.value.replaceAll(",", "").toLowerCase() ?? "";
    const found = rows().filter(({ text }) => text.includes(query));
    const shown = found.slice(0, limit).map(({ cells }) => {
      const row = document.createElement("tr");
      row.append(...cells.map((cell, column) => draw(cell, isPlace[column])));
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
  }

  for (const heading of headings.filter((heading) => heading.textContent)) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.appendChild(button).addEventListener("click", () => sortBy(heading));
  }
  for (const row of table.tBodies[0].rows) {
    for (const cell of [...row.cells].filter((cell) => isPlace[cell.cellIndex] && !cell.className)) {
      cell.replaceWith(draw(cell.textContent ?? "", true));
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
