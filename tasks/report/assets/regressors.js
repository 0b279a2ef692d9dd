// The models that forecast only a point, beside the random walk.
"use strict";

const ERRORS = [
  ["mse", "Mean squared error"],
  ["rmse", "Root mean squared error"],
  ["mae", "Mean absolute error"],
  ["rse", "Relative squared error"],
  ["rae", "Relative absolute error"],
  ["mape", "Mean absolute error, share of outcome"],
];
const FIT_SCORES = [
  ["r", "Correlation"],
  ["r2", "R\u00b2"],
];

function regressorSection() {
  const all = (stored.regressors ?? []).sort((a, b) => byModel(a, b) || a.horizon - b.horizon);
  if (!all.length) return empty("No regressor has forecast this symbol in the last year.");
  const settled = all.filter((series) => outcomes(series).length);
  if (!settled.length) return notScored();
  const names = settled.map(({ model, horizon }) => modelLabel(model) + (horizon > 1 ? `, ${horizon} days` : ""));
  const controls = [
    menu(
      "Regressor",
      names.map((name, i) => [i, name]),
    ),
    switcher("Scale", [
      ["_price", "Prices"],
      ["", "Returns"],
    ]),
  ];
  const first = settled.map((series) => outcomes(series)[0].date).sort()[0];
  const lastYear = bars.filter((bar) => bar.date >= first);
  return [
    block(
      "columns halves",
      ERRORS.slice(1, 3).map(([metric, title]) =>
        panel(
          title,
          "of returns, all stored days",
          excessChart(
            title,
            names,
            settled.map((s) => score(s.model, s.horizon, metric)),
          ),
        ),
      ),
    ),
    note("The random walk expects no change. A bar to the right of zero is a larger error than that."),
    element("h3", "", "One regressor in detail"),
    withDates(lastYear, controls, (shown, i, suffix) => regressorPaths(settled[i], suffix, shown)),
    following(controls, (i, suffix) => regressorScores(settled[i], suffix)),
  ];
}

// How far each score lies above its baseline's.
function excessChart(description, names, scores) {
  const excess = scores.map((row) => (row?.baseline ? row.value / row.baseline - 1 : null));
  const reach = Math.max(0.005, ...excess.map(Math.abs));
  const trace = {
    type: "bar",
    orientation: "h",
    x: excess,
    width: 0.6,
    marker: { color: excess.map((value) => (value > 0 ? ALERT : MODEL)) },
    text: excess.map((value) => change(value)),
    textposition: "outside",
    cliponaxis: false,
    hoverinfo: "skip",
  };
  const range = [
    excess.some((value) => value < 0) ? Math.min(...excess) - 0.4 * reach : 0,
    Math.max(0, ...excess) + 0.35 * reach,
  ];
  return chart(description, 60 + 28 * names.length, [trace], {
    xaxis: percentAxis("Error above the random walk's", {
      range,
      zeroline: true,
      zerolinecolor: BASELINE,
      zerolinewidth: 2,
      nticks: 6,
    }),
    yaxis: nameAxis("", names, { showgrid: false }),
  });
}

function regressorPaths(series, suffix, shown) {
  const days = outcomes(series)
    .filter(({ end }) => shown.includes(end))
    .map(({ i, start, end, date, actual }) => {
      const expected = series.expected[i] * LOG_UNIT;
      if (!suffix) return { date, actual, predicted: expected, naive: 0 };
      return { date, actual: end.price, predicted: start.price * Math.exp(expected), naive: start.price };
    });
  const dates = pluck(days, "date");
  const both = (values) => [
    dots("Random walk", dates, values("naive"), { color: BASELINE, size: 6, symbol: "circle-open" }),
    dots(plain(series.model), dates, values("predicted"), { color: MODEL, size: 3.5 }),
  ];
  const actual = lineWithDots("Actual", dates, pluck(days, "actual"), INK, { line: { color: INK, width: 1 } });
  const paths = [...both((key) => pluck(days, key)), actual];
  const residuals = both((key) => days.map((one) => one.actual - one[key]));
  const zero = { zeroline: true, zerolinecolor: INK };
  const residualAxis = suffix ? priceAxis(zero) : percentAxis("Actual less predicted log return", zero);
  if (suffix) residualAxis.title.text = residualAxis.title.text.replace("Adjusted close", "Actual less predicted");
  const titled = (title, subtitle, traces, yaxis) => {
    const layout = { showlegend: true, hovermode: "x unified", xaxis: dateAxisOver(shown, { nticks: 4 }), yaxis };
    return panel(title, subtitle, chart(title, 290, traces, layout));
  };
  return block(
    "columns halves",
    titled("Actual against predicted", about(series.model), paths, suffix ? priceAxis() : percentAxis("Log return")),
    titled("Residuals", "what the forecast missed by", residuals, residualAxis),
  );
}

function regressorScores(series, suffix) {
  const scoreOf = (metric) => score(series.model, series.horizon, metric + suffix);
  // A percentage error of returns, which are often near zero, would dwarf the other bars.
  const charted = pluck(ERRORS, 0).filter((metric) => suffix || metric !== "mape");
  const names = charted.map((metric) => metric.toUpperCase());
  const scores = table(
    [...ERRORS, ...FIT_SCORES],
    [
      { title: "Metric", class: "prose", text: ([, title]) => title },
      { title: series.model, text: ([metric]) => significant(scoreOf(metric)?.value) },
      { title: "Random walk", text: ([metric]) => significant(scoreOf(metric)?.baseline) },
    ],
  );
  return [
    block(
      "columns halves",
      panel(
        "Metrics",
        "against the random walk, all stored days",
        excessChart(`Errors of ${series.model}`, names, charted.map(scoreOf)),
      ),
      panel("Scores", suffix ? "in prices" : "in log returns", scores),
    ),
    suffix &&
      note(
        "In prices any forecast hugs the actual line, even one that repeats yesterday's close. Returns show what the model adds.",
      ),
  ];
}
