// What every page does: admit its age, spell its dates alike, and fit the screen or the paper.
"use strict";

// If the nightly has stopped, the page still stands, so only the reader's clock can tell that it is stale.
function markStale() {
  for (const node of document.querySelectorAll("[data-stale-at]")) node.hidden = Date.now() <= +node.dataset.staleAt;
  const age = document.getElementById("age");
  if (age) age.textContent = count(Math.floor((Date.now() - Date.parse(age.dataset.day)) / DAY), "day");
}

// The warehouse's messages have dates as 2023-09-04. One that follows an option is part of a command.
function spellDates() {
  for (const node of document.querySelectorAll(".message")) {
    node.textContent = node.textContent.replace(/(--\w+[ =])?\b\d{4}-\d\d-\d\d\b/g, (date, option) =>
      option || !Date.parse(date) ? date : day(date),
    );
  }
}

const LEAST_CELL = 80; // pixels
const overflows = (node) => node.scrollWidth > node.clientWidth;

// A table that is too wide for its place gives each row several lines, so that no column is out of sight.
// The first cell has a line to itself. If the rest need more than one, each carries its column's title.
function fold(frame) {
  frame.classList.remove("folded", "labelled");
  if (!overflows(frame)) return;
  const titles = [...frame.querySelectorAll("th")].map(
    (th) => th.dataset.name ?? th.innerText.replace("\n", " ").trim(),
  );
  const cells = [...frame.querySelectorAll("td:not(:first-child, [colspan])")];
  for (const cell of cells) cell.dataset.title = titles[cell.cellIndex];
  const total = titles.filter(Boolean).length - 1;
  frame.classList.add("folded");
  for (let lines = Math.ceil(total / Math.floor(frame.clientWidth / LEAST_CELL)); lines <= total; lines++) {
    frame.style.setProperty("--columns", Math.ceil(total / lines));
    frame.classList.toggle("labelled", lines > 1);
    if (!cells.some(overflows)) return;
  }
}

// Folding changes a frame's height, which the observer must not meet in the same turn.
const widths = new WeakMap();
const resizes = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (widths.get(target) !== contentRect.width) requestAnimationFrame(() => fold(target));
    widths.set(target, contentRect.width);
  }
});

function foldedIfWide(frame) {
  resizes.observe(frame);
  return frame;
}

// A chart does not follow the page to the paper's width by itself.
function fitCharts(isPrinting) {
  document.body.classList.toggle("printing", isPrinting);
  for (const node of document.querySelectorAll(".js-plotly-plot")) {
    Plotly.relayout(node, isPrinting ? { width: node.clientWidth } : { width: null, autosize: true });
  }
}

markStale();
document.querySelectorAll(".scroll").forEach(foldedIfWide);
document.addEventListener("visibilitychange", markStale);
document.addEventListener("DOMContentLoaded", spellDates);
addEventListener("beforeprint", () => fitCharts(true));
addEventListener("afterprint", () => fitCharts(false));
