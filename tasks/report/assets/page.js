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
    node.textContent = node.textContent.replace(/(--\w+[ =])?\b\d{4}-[01]\d-[0-3]\d\b/g, (date, option) =>
      option ? date : day(date),
    );
  }
}

const FOLDED_CELL = 80; // pixels

// A table that is too wide for its place gives each row several lines, so that no column is out of sight.
function fold(frame) {
  frame.classList.remove("folded");
  if (frame.scrollWidth <= frame.clientWidth) return;
  const cells = [...frame.querySelectorAll("th")].filter((th) => th.textContent).length - (frame.querySelector("#table") ? 0 : 1);
  const lines = Math.ceil(cells / Math.max(1, Math.floor(frame.clientWidth / FOLDED_CELL)));
  frame.style.setProperty("--columns", Math.ceil(cells / lines));
  frame.classList.add("folded");
}

// Folding changes a frame's height, which the observer must not meet in the same turn.
const frames = new ResizeObserver((entries) => requestAnimationFrame(() => entries.forEach(({ target }) => fold(target))));

function foldedIfWide(frame) {
  frames.observe(frame);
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
