// The look that all charts share. Colours come from the style sheet.
"use strict";

const styles = getComputedStyle(document.documentElement);
const colour = (name) => styles.getPropertyValue(`--${name}`).trim();
const [INK, MODEL, BASELINE, ALERT, QUIET, RULE] = ["ink", "model", "baseline", "alert", "quiet", "rule"].map(colour);
const regimeColour = (name) => colour(`tone-${tone(name)}`);
const faded = (hex, alpha) => `rgba(${[1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16))},${alpha})`;
const NARROW = matchMedia("(max-width: 640px)").matches;

// Plotly reads its labels as HTML and as templates, so stored text passes through this.
const plain = (text) => text.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function axis(title, options) {
  return {
    title: { text: title, standoff: 8, font: { size: 11.5 } },
    gridcolor: RULE,
    linecolor: BASELINE,
    zeroline: false,
    showline: false,
    ticks: "",
    ticklabelstandoff: 4,
    automargin: true,
    fixedrange: true,
    ...options,
  };
}

function dateAxis(options) {
  const ticks = { ticks: "outside", tickcolor: BASELINE, tickangle: 0, ticklabelstandoff: 0, nticks: NARROW ? 4 : 7 };
  const tickformatstops = [
    { dtickrange: [null, 27 * DAY], value: "%-d %b %Y" },
    { dtickrange: [27 * DAY, "M11"], value: "%b %Y" },
    { dtickrange: ["M11", null], value: "%Y" },
  ];
  const look = { hoverformat: "%-d %b %Y", tickformatstops, showgrid: false, showline: true };
  return axis("", { type: "date", ...ticks, ...look, ...options });
}

// From the first of these days to the last. A single day stands in the middle of three.
function dateAxisOver(days, options) {
  const [first, last] = [days[0], days.at(-1)].map((one) => Date.parse(one.date));
  const room = first === last ? DAY : 0;
  const daily = last - first < 6 * DAY && { tick0: days[0].date, dtick: (NARROW ? 2 : 1) * DAY };
  return dateAxis({ range: [isoDay(first - room), isoDay(last + room)], ...daily, ...options });
}

const percentAxis = (title, options) => axis(title, { tickformat: ".4~%", hoverformat: ".2%", ...options });
const nameAxis = (title, names, options) =>
  axis(title, {
    tickvals: names.map((_, i) => i),
    ticktext: names.map(plain),
    range: [names.length - 0.5, -0.5],
    ...options,
  });

const line = (name, x, y, color, options) => ({ name, x, y, mode: "lines", line: { color, width: 1.4 }, ...options });
const dots = (name, x, y, marker, options) => ({ name, x, y, mode: "markers", marker, ...options });

function band(name, x, low, high, alpha) {
  const outline = { x: [...x, ...x.toReversed()], y: [...low, ...high.toReversed()] };
  return { name, ...outline, mode: "none", fill: "toself", fillcolor: faded(MODEL, alpha), hoverinfo: "skip" };
}

// One outline for each regime among these {date, regime}. A day's shade runs from the close before it to its own.
function shading(days, { yaxis = "y", strength = 1 } = {}) {
  const spells = [];
  days.forEach(({ date, regime }, i) => {
    if (spells.length && spells.at(-1).regime === regime) spells.at(-1).end = date;
    else spells.push({ regime, start: days[i - 1]?.date ?? isoDay(Date.parse(date) - DAY), end: date });
  });
  return distinct(pluck(spells, "regime"))
    .filter(Boolean)
    .map((regime) => [regime, spells.filter((spell) => spell.regime === regime)])
    .map(([regime, own]) => ({
      name: plain(regime),
      x: own.flatMap(({ start, end }) => [start, start, end, end]),
      y: own.flatMap(() => [0, 1, 1, 0]),
      yaxis,
      mode: "none",
      fill: "toself",
      fillcolor: faded(regimeColour(regime), strength * (tone(regime) ? 0.34 : 0.17)),
      hoverinfo: "skip",
      showlegend: false,
    }));
}

// A line on which a day that has no neighbour still shows.
function lineWithDots(name, x, y, color, options) {
  const size = y.map((value, i) => (value != null && y[i - 1] == null && y[i + 1] == null ? 6 : 0));
  const marks = { mode: "lines+markers", marker: { size, color, opacity: 1 }, cliponaxis: false };
  return line(name, x, y, color, { ...(size.some(Boolean) && marks), ...options });
}

// What came on each of these {date, actual, isBreach}.
function outcomeDots(days, heldName, breachName) {
  const marks = (name, own, marker) =>
    dots(name, pluck(own, "date"), pluck(own, "actual"), marker, { cliponaxis: false });
  const [held, breaches] = [false, true].map((isBreach) => days.filter((one) => one.isBreach === isBreach));
  return [
    marks(heldName, held, { color: INK, size: days.length > 400 ? 2.5 : 3.5 }),
    marks(breachName, breaches, { color: ALERT, size: 8, symbol: "diamond" }),
  ];
}

// Charts are drawn one at a time, from the top, so that the page answers at once.
let drawing = Promise.resolve();

function chart(description, height, traces, layout) {
  const node = Object.assign(block("chart"), { role: "img", ariaLabel: description });
  node.style.height = `${Math.max(height, 130)}px`;
  const look = {
    font: { family: colour("sans"), size: 11.5, color: QUIET },
    margin: { l: 8, r: 8, t: 8, b: 8 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    hoverlabel: { bgcolor: "#fff", bordercolor: BASELINE, font: { color: INK }, namelength: -1 },
    dragmode: false,
    minreducedheight: 30,
    showlegend: false,
  };
  const config = { displayModeBar: false, responsive: true, showTips: false, doubleClick: false };
  drawing = drawing
    .then(() => new Promise((resume) => setTimeout(resume)))
    .then(() => node.isConnected && Plotly.newPlot(node, traces, { ...look, ...layout }, config))
    .catch(reportError);
  return node;
}

// `shares` (rows by columns, from -1 to 1) set the shade, and `text` stands in the cells.
function heatmap(description, height, { rows, columns, shares, text, hover, rowTitle, columnTitle }) {
  const cells = {
    type: "heatmap",
    z: shares,
    text,
    texttemplate: "%{text}",
    textfont: { color: INK, size: columns.length > 6 ? 10 : 12 },
    hovertext: hover,
    hoverinfo: "text",
    colorscale: [
      [0, "#8d96a3"],
      [0.5, "#f1f7f5"],
      [1, "#55b39c"],
    ],
    zmin: -1,
    zmax: 1,
    showscale: false,
    xgap: 2,
    ygap: 2,
  };
  // Plotly would slant the names of a small map, and then drop one for want of room.
  const level = columns.length === 2 && { tickangle: 0, tickfont: { size: 10 } };
  return chart(description, height, [cells], {
    xaxis: nameAxis(columnTitle, columns, { showgrid: false, range: [-0.5, columns.length - 0.5], ...level }),
    yaxis: nameAxis(rowTitle, rows, { showgrid: false }),
  });
}
