// The look that all charts share. Colours come from the style sheet.
"use strict";

const styles = getComputedStyle(document.documentElement);
const colour = (name) => styles.getPropertyValue(`--${name}`).trim();
const [INK, MODEL, BASELINE, ALERT, QUIET, RULE] = ["ink", "model", "baseline", "alert", "quiet", "rule"].map(colour);
const regimeColour = (name) => colour(`tone-${tone(name)}`);
const faded = (hex, alpha) => `rgba(${[1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16))},${alpha})`;
const TOUCH = matchMedia("(pointer: coarse)").matches;
const NARROW = matchMedia("(max-width: 560px)").matches;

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

// On a touch screen, a drag has to scroll the page.
function dateAxis(options) {
  const ticks = { ticks: "outside", tickcolor: BASELINE, tickangle: 0, ticklabelstandoff: 0 };
  const look = { hoverformat: "%-d %b %Y", showgrid: false, showline: true };
  return axis("", { type: "date", fixedrange: TOUCH, ...ticks, ...look, ...options });
}

const percentAxis = (title, options) => axis(title, { tickformat: ".4~%", hoverformat: ".2%", ...options });
const nameAxis = (title, names, options) =>
  axis(title, {
    tickvals: names.map((_, i) => i),
    ticktext: names.map(plain),
    range: [names.length - 0.5, -0.5],
    ...options,
  });

function priceAxis(options) {
  const { close, currency } = stored.prices;
  const title = `Adjusted close, ${plain(currency ?? "price units")}`;
  return axis(title, { tickformat: ",.6~r", hoverformat: close >= 10 ? ",.2f" : ".5r", ...options });
}

const line = (name, x, y, color, options) => ({ name, x, y, mode: "lines", line: { color, width: 1.4 }, ...options });
const dots = (name, x, y, marker, options) => ({ name, x, y, mode: "markers", marker, ...options });

function band(name, x, low, high, alpha) {
  const outline = { x: [...x, ...x.toReversed()], y: [...low, ...high.toReversed()] };
  return { name, ...outline, mode: "none", fill: "toself", fillcolor: faded(MODEL, alpha), hoverinfo: "skip" };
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
    dragmode: TOUCH ? false : "zoom",
    minreducedheight: 30,
    showlegend: false,
  };
  const config = { displayModeBar: false, responsive: true, showTips: false };
  drawing = drawing
    .then(() => new Promise((resume) => setTimeout(resume)))
    .then(() => node.isConnected && Plotly.newPlot(node, traces, { ...look, ...layout }, config))
    .catch(reportError);
  return node;
}

// `shares` (rows by columns, from 0 to 1) set the shade, and `text` stands in the cells.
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
      [0, "#f1f7f5"],
      [1, "#55b39c"],
    ],
    zmin: 0,
    zmax: 1,
    showscale: false,
    xgap: 2,
    ygap: 2,
  };
  return chart(description, height, [cells], {
    xaxis: nameAxis(columnTitle, columns, { showgrid: false, range: [-0.5, columns.length - 0.5] }),
    yaxis: nameAxis(rowTitle, rows, { showgrid: false }),
  });
}
