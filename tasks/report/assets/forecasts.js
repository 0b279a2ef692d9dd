// The forecast fan, and whether the intervals have held.
"use strict";

// A central interval: its share in percent, and where its ends stand among the seven quantiles.
const INTERVALS = [
  { level: 98, low: 0, high: 6 },
  { level: 90, low: 1, high: 5 },
  { level: 50, low: 2, high: 4 },
];
const MEDIAN = 3;

const horizonSwitch = (horizons) =>
  switcher(
    "Horizon",
    distinct(horizons)
      .sort((a, b) => a - b)
      .map((days) => [days, count(days, "day")]),
  );

function forecastSection() {
  const rows = stored.fan ?? [];
  const origin = bars.find((bar) => bar.date === rows[0]?.date);
  if (!origin) return empty(`There is no recent forecast from ${settings.forecaster}.`);
  const at = (logReturn) => (logReturn == null ? null : origin.price * Math.exp(logReturn));
  const loss = (row, i) => change(row.quantiles[i] == null ? null : Math.expm1(row.quantiles[i]), 1);
  const span = (row) =>
    row.quantiles[1] == null ? NO_VALUE : `${price(at(row.quantiles[1]))} to ${price(at(row.quantiles[5]))}`;
  return [
    panel(
      "Forecast fan",
      `${settings.forecaster} (${about(settings.forecaster)}), made after the close of ${day(origin.date)}`,
      fan(rows, origin, at),
    ),
    table(rows, [
      { title: "Ahead", class: "", text: (row) => count(row.horizon, "day") },
      { title: "Target", class: "", text: (row) => day(row.target_date) },
      { title: "Expected", unit: "close", text: (row) => price(at(row.expected_return)) },
      { title: "90% interval", unit: "close", text: span },
      { title: "Chance", unit: "of a rise", text: (row) => percent(row.p_up) },
      { title: "Volatility", unit: "a year", text: (row) => percent(annualised(row.volatility, row.horizon), 1) },
      { title: "VaR 95%", unit: "return", text: (row) => loss(row, 1) },
      { title: "VaR 99%", unit: "return", text: (row) => loss(row, 0) },
    ]),
    note(
      "Only the marked days are forecast; the fan joins them with straight lines. VaR 95% is the loss that should be exceeded one time in twenty, and VaR 99% one time in a hundred.",
    ),
  ];
}

function fan(rows, origin, at) {
  const recent = bars.filter((bar) => bar.age <= origin.age + (NARROW ? 45 : 92));
  const dates = [origin.date, ...pluck(rows, "target_date")];
  const path = (i) => [origin.price, ...rows.map((row) => at(row.quantiles[i]))];
  const hasQuantiles = rows.every((row) => row.quantiles[MEDIAN] != null);
  const centre = hasQuantiles ? path(MEDIAN) : [origin.price, ...rows.map((row) => at(row.expected_return))];
  const intervals = hasQuantiles ? INTERVALS : [];
  const text = dates.map((_, d) =>
    (d ? intervals : [])
      .map(({ level, low, high }) => `<br>${level}%: ${price(path(low)[d])} to ${price(path(high)[d])}`)
      .join(""),
  );
  const traces = [
    ...intervals.map(({ level, low, high }, i) => band(`${level}%`, dates, path(low), path(high), 0.11 + 0.07 * i)),
    line("Close", pluck(recent, "date"), pluck(recent, "price"), INK),
    line(hasQuantiles ? "Median" : "Expected", dates, centre, MODEL, {
      mode: "lines+markers",
      text,
      hovertemplate: "%{x}: %{y}%{text}<extra></extra>",
    }),
  ];
  return chart("Forecast fan", 330, traces, { showlegend: true, xaxis: dateAxis(), yaxis: priceAxis() });
}

function coverageSection() {
  const scored = metrics.filter((row) => row.metric === "coverage_90");
  if (!scored.length) return notScored();
  return [
    breaches(),
    element("h3", "", "Share of outcomes inside each interval ", element("span", "quiet", "all stored days")),
    ...withControls([horizonSwitch(pluck(scored, "horizon"))], (horizon) => {
      const names = pluck(
        scored.filter((row) => row.horizon === horizon),
        "model",
      );
      return block(
        "columns",
        INTERVALS.toReversed().map(({ level }) => coverageChart(names, horizon, level)),
      );
    }),
    note("An honest interval stands on the line. To its left the interval was too narrow, and to its right too wide."),
  ];
}

function breaches() {
  const series = stored.intervals;
  const days = series ? outcomes(series) : [];
  if (!days.length) return null;
  for (const one of days) [one.low, one.high] = [series.low[one.i] * LOG_UNIT, series.high[one.i] * LOG_UNIT];
  for (const one of days) one.isBreach = one.actual < one.low || one.actual > one.high;
  const draw = (shown) => {
    const traces = [
      band("90% interval", pluck(shown, "date"), pluck(shown, "low"), pluck(shown, "high"), 0.18),
      ...outcomeDots(shown, "Inside", "Outside"),
    ];
    const layout = { showlegend: true, xaxis: dateAxisOver(shown), yaxis: percentAxis("Daily log return") };
    const outside = shown.filter((one) => one.isBreach).length;
    return [
      chart("Returns against their forecast interval", 280, traces, layout),
      note(`${outside} of ${count(shown.length, "day")} fell outside, where 10% should.`),
    ];
  };
  return panel(
    "Returns against the interval forecast the day before",
    `${settings.forecaster}, last year`,
    withDates(days, [], draw),
  );
}

function coverageChart(names, horizon, level) {
  const aim = level / 100;
  const shares = names.map((model) => score(model, horizon, `coverage_${level}`)?.value ?? null);
  const reach = 1.8 * Math.max(0.015, ...shares.map((share) => Math.abs((share ?? aim) - aim)));
  const range = [aim - reach, aim + reach];
  const marks = dots(
    "",
    shares,
    names.map((_, i) => i),
    { color: MODEL, size: 9 },
    {
      mode: "markers+text",
      text: shares.map((share) => percent(share, 1)),
      textposition: shares.map((share) => (share < aim ? "middle left" : "middle right")),
      hoverinfo: "skip",
      cliponaxis: false,
    },
  );
  return chart(`Coverage of the ${level}% interval`, 60 + 24 * names.length, [marks], {
    xaxis: axis(`Inside the ${level}% interval`, { range, tickvals: [aim], ticktext: [`${level}%`] }),
    yaxis: nameAxis("", names.map(modelLabel), { gridcolor: colour("wash") }),
    shapes: [{ type: "line", x0: aim, x1: aim, yref: "paper", y0: 0, y1: 1, line: { color: INK, width: 1 } }],
  });
}
