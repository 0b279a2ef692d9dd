// What the newest fits have learnt: transitions, covariates and sub-modes.
"use strict";

const STATE_UNITS = { return_bucket: "return, in standard deviations", price_change: "price change" };
const sum = (values) => values.reduce((total, value) => total + value, 0);

function transitionSection() {
  const tables = (stored.transitions ?? []).filter((row) => row.moves).sort(byModel);
  if (!tables.length) return empty("No model has a transition table yet.");
  const hidden = tables.filter((row) => fitOf(row.model));
  const chains = tables.filter((row) => !fitOf(row.model));
  return [
    block(
      "columns halves",
      hidden.length > 0 && block("columns small-multiples", hidden.map(transitionPanel)),
      chains.map(transitionPanel),
    ),
    note("The chance in percent of each state on the next day, given today's, over the newest fit's training days."),
  ];
}

// A chain's states are numbers, or at a higher order several, with commas between.
function byNumbers(a, b) {
  const [first, second] = [a, b].map((state) => state.split(",").map(Number));
  return first.map((value, i) => value - second[i]).find(Boolean) ?? a.localeCompare(b);
}

function transitionPanel({ model, whole, moves }) {
  const regimes = fitOf(model)?.regimes;
  const order = regimes ? (a, b) => regimes.indexOf(a) - regimes.indexOf(b) : byNumbers;
  const [rows, columns] = [0, 1].map((end) => distinct(pluck(moves, end)).sort(order));
  const grid = (cell) =>
    rows.map((from) =>
      columns.map((to) => cell(moves.find((move) => move[0] === from && move[1] === to) ?? [from, to, 0, 0])),
    );
  const unit = STATE_UNITS[models.get(model)?.encoding] ?? "state";
  const map = heatmap(`Transitions of ${model}`, regimes ? 84 + 36 * rows.length : 370, {
    rows,
    columns,
    shares: grid((move) => move[2]),
    text: grid((move) => (move[2] ? fixed(100 * move[2], regimes ? 1 : 0) : "")),
    hover: grid(
      ([from, to, chance, seen]) =>
        `${plain(from)} to ${plain(to)}: ${percent(chance, 2)}, seen ${count(seen, "time")}`,
    ),
    rowTitle: regimes ? "Today" : `Today's ${unit}`,
    columnTitle: regimes ? "Next day" : `Next day's ${unit}`,
  });
  return block(
    rows.length > 2 && "large",
    panel(modelLabel(model), about(model) + (whole ? "" : "; the commonest states"), map),
  );
}

function covariateSection() {
  const driven = fits.filter((fit) => fit.covariates?.name?.length);
  if (!driven.length) return empty("No model has covariates for this symbol.");
  return [
    ...withControls([modelMenu(pluck(driven, "model"))], (model) => {
      const fit = fitOf(model);
      const charts = fit.covariates.name.map((_, place) => covariateChart(fit, place));
      return panel(model, about(model), block("columns", charts));
    }),
    note("The chance of leaving a regime on the next day as one covariate moves and the others stay at their means."),
  ];
}

// With one covariate `z` standard deviations from its mean. Coefficients run by from, to, then covariate.
function chanceOfLeaving({ regimes, covariates }, from, place, z) {
  const odds = regimes.map((_, to) => {
    const cell = from * regimes.length + to;
    const logit = covariates.logit_at_means[cell];
    return logit == null ? 0 : Math.exp(logit + z * covariates.coefficient[cell * covariates.name.length + place]);
  });
  return 1 - odds[from] / sum(odds);
}

function covariateChart(fit, place) {
  const name = fit.covariates.name[place];
  const steps = Array.from({ length: 41 }, (_, i) => (i - 20) / 10);
  const traces = fit.regimes.map((regime, from) => ({
    name: `Leaving ${plain(regime)}`,
    x: steps,
    y: steps.map((z) => chanceOfLeaving(fit, from, place, z)),
    mode: "lines",
    line: { color: regimeColour(regime), width: 2.2 },
  }));
  return chart(`Chance of a switch against ${name}`, 250, traces, {
    showlegend: true,
    hovermode: "x unified",
    xaxis: axis(`${plain(name)}, standard deviations from its mean`, { showline: true, showgrid: false }),
    yaxis: percentAxis("Chance a day", { rangemode: "tozero" }),
  });
}

function modeSection() {
  const mixed = fits.filter((fit) => fit.modes?.volatility?.length > fit.regimes.length);
  if (!mixed.length) return empty("No model has sub-modes for this symbol.");
  return [
    block("columns halves", mixed.map(modePanel)),
    note("The kinds of day that make up each regime in the newest fit, each with its share of the training days."),
  ];
}

function modePanel({ model, regimes, modes }) {
  const rows = modes.rank
    .map((rank, i) => ({
      rank,
      share: modes.share[i],
      mean: modes.mean_return[i],
      volatility: annualised(modes.volatility[i]),
    }))
    .sort((a, b) => a.rank - b.rank || a.volatility - b.volatility);
  const names = rows.map((row, i) => `${regimes[row.rank]} ${i + 1 - rows.findIndex((r) => r.rank === row.rank)}`);
  const volatilities = pluck(rows, "volatility");
  const columns = {
    type: "bar",
    orientation: "h",
    x: volatilities,
    marker: { color: rows.map((row) => regimeColour(regimes[row.rank])) },
    width: Math.min(0.7, rows.length / 10),
    text: rows.map((row) => `${percent(row.share)} of days`),
    textposition: "outside",
    cliponaxis: false,
    hovertext: rows.map(
      (row) => `Volatility ${percent(row.volatility, 1)} a year<br>Mean log return ${change(row.mean)} a day`,
    ),
    hoverinfo: "text",
  };
  return panel(
    modelLabel(model),
    about(model),
    chart(`Sub-modes of ${model}`, 240, [columns], {
      xaxis: percentAxis("Volatility a year", { range: [0, 1.35 * Math.max(...volatilities)] }),
      yaxis: nameAxis("", names, { showgrid: false }),
    }),
  );
}
