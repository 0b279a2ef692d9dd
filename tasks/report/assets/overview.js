// Sorting and searching the overview's table, which the strips follow.
"use strict";

const symbolTable = document.getElementById("table");
const headers = [...symbolTable.tHead.rows[0].cells];
const rows = [...symbolTable.tBodies[0].rows];
const searchField = document.getElementById("search");
const strips = document.getElementById("strips");
const stripOf = new Map([...(strips?.children ?? [])].map((strip) => [strip.dataset.symbol, strip]));

// The address holds the search and the order, so that they outlast going back and can be bookmarked.
function remember(values) {
  const address = new URL(location);
  for (const [key, value] of Object.entries(values)) {
    if (value) address.searchParams.set(key, value);
    else address.searchParams.delete(key);
  }
  history.replaceState(null, "", address);
}

// The rows arrive in the order of their symbols. A cell without a value goes last either way.
function sortBy(header, order) {
  const keyed = rows.map((row, place) => {
    const value = row.cells[header.cellIndex].dataset.value ?? place;
    return { row, key: value === "" ? Infinity : order === "descending" ? -value : +value };
  });
  keyed.sort((a, b) => a.key - b.key || 0);
  for (const other of headers) other.ariaSort = other === header ? order : null;
  symbolTable.tBodies[0].append(...keyed.map(({ row }) => row));
  strips?.append(...keyed.flatMap(({ row }) => stripOf.get(row.dataset.symbol) ?? []));
}

function search(text) {
  const terms = text.toLowerCase().match(/[^\s,]+/g) ?? [];
  for (const row of rows) {
    const symbol = row.dataset.symbol.toLowerCase();
    const labels = [...row.querySelectorAll(".regime, .stale:not([hidden])")].map((label) => label.textContent);
    // One or two letters are a ticker, not the start of "calm".
    const matches = (term) => symbol.includes(term) || (term.length > 2 && labels.some((l) => l.startsWith(term)));
    row.hidden = terms.length > 0 && !terms.some(matches);
    stripOf.get(row.dataset.symbol)?.toggleAttribute("hidden", row.hidden);
  }
  const found = rows.filter((row) => !row.hidden);
  document.getElementById("count").textContent =
    (terms.length ? `${fixed(found.length)} of ` : "") + fixed(rows.length);
  document.getElementById("no-match").hidden = !terms.length || found.length > 0;
  if (!strips) return;
  const hasStrips = found.some((row) => stripOf.has(row.dataset.symbol));
  document.getElementById("timeline").hidden = !hasStrips;
  document.getElementById("no-strips").hidden = hasStrips;
}

function countStale() {
  const stale = symbolTable.querySelectorAll(".stale:not([hidden])").length;
  if (stale) Object.assign(document.getElementById("stale-count"), { hidden: false, text: `${fixed(stale)} stale.` });
}

// Names the day under a mouse or a finger.
function point(event) {
  const tooltip = document.getElementById("tooltip");
  const regime = event.target.dataset?.regime;
  tooltip.hidden = !regime;
  if (!regime) return;
  const box = event.target.ownerSVGElement.getBoundingClientRect();
  const days = Math.floor(((event.clientX - box.left) / box.width) * strips.dataset.days);
  const date = day(Date.parse(strips.dataset.start) + days * DAY);
  tooltip.textContent = `${event.target.closest(".strip").dataset.symbol}, ${date}: ${regime}`;
  tooltip.style.left = `${Math.max(event.clientX, tooltip.offsetWidth)}px`;
  tooltip.style.top = `${event.clientY}px`;
}

function restore() {
  const asked = new URLSearchParams(location.search);
  const header = headers.find((one) => one.dataset.name === asked.get("sort")) ?? headers[0];
  sortBy(header, asked.get("order") === "descending" ? "descending" : "ascending");
  search((searchField.value = asked.get("search") ?? ""));
}

for (const header of headers) {
  header.addEventListener("click", () => {
    const order = { ascending: "descending", descending: "ascending" }[header.ariaSort] ?? header.dataset.first;
    sortBy(header, order);
    remember({ sort: header.dataset.name, order });
  });
}
searchField.addEventListener("input", () => {
  search(searchField.value);
  remember({ search: searchField.value });
});
if (strips) for (const type of ["pointermove", "pointerdown", "scroll"]) document.addEventListener(type, point);
document.addEventListener("visibilitychange", countStale);
addEventListener("popstate", restore);
countStale();
if (location.search) restore();
