// Sorting and searching the overview's table, which the heat strip follows.
"use strict";

const DAY = 86400000;
const table = document.getElementById("table");
const headers = [...table.tHead.rows[0].cells];
const rows = [...table.tBodies[0].rows];
const strips = document.getElementById("strips");
const stripOf = new Map([...(strips?.children ?? [])].map((strip) => [strip.dataset.symbol, strip]));

// The rows arrive in the order of their symbols. A cell without a value goes last either way.
function sortBy(header) {
  const order = header.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : header.cellIndex > 0;
  const keyed = rows.map((row, place) => {
    const value = row.cells[header.cellIndex].dataset.value ?? place;
    return { row, key: value === "" ? Infinity : descending ? -value : +value };
  });
  keyed.sort((a, b) => a.key - b.key || 0);
  for (const other of headers) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  strips?.append(...keyed.flatMap(({ row }) => stripOf.get(row.dataset.symbol) ?? []));
}

function search(text) {
  const words = text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  for (const row of rows) {
    const symbol = row.dataset.symbol.toLowerCase();
    const labels = [...row.querySelectorAll(".regime, .alert")].map((label) => label.textContent);
    // One or two letters are a ticker, not the start of "calm".
    const matches = (word) => symbol.includes(word) || (word.length > 2 && labels.some((l) => l.startsWith(word)));
    row.hidden = words.length > 0 && !words.some(matches);
    stripOf.get(row.dataset.symbol)?.toggleAttribute("hidden", row.hidden);
  }
  document.getElementById("no-match").hidden = !words.length || rows.some((row) => !row.hidden);
}

function point(event) {
  const tooltip = document.getElementById("tooltip");
  const { regime } = event.target.dataset;
  tooltip.hidden = !regime || event.type === "pointerleave";
  if (tooltip.hidden) return;
  const box = event.target.ownerSVGElement.getBoundingClientRect();
  const days = Math.floor(((event.clientX - box.left) / box.width) * strips.dataset.days);
  const day = new Date(Date.parse(strips.dataset.start) + days * DAY);
  const date = day.toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
  tooltip.textContent = `${event.target.closest(".strip").dataset.symbol}, ${date}: ${regime}`;
  tooltip.style.left = `${Math.max(event.clientX, tooltip.offsetWidth)}px`;
  tooltip.style.top = `${event.clientY}px`;
}

// If the nightly has stopped, this page still stands, so only the reader's clock can tell.
function warnIfOld(published) {
  const days = Math.floor((Date.now() - Date.parse(published.dateTime)) / DAY);
  if (days < 2) return;
  const warning = Object.assign(document.createElement("span"), { className: "alert" });
  warning.textContent = `${days} days ago`;
  published.parentNode.append(" ", warning);
}

for (const header of headers) header.addEventListener("click", () => sortBy(header));
document.getElementById("search").addEventListener("input", (event) => search(event.target.value));
strips?.addEventListener("pointermove", point);
strips?.addEventListener("pointerleave", point);
document.querySelectorAll("#published").forEach(warnIfOld);
