// The charts of a portfolio's page: its correlations and its backtest.
"use strict";

function correlationPanel(symbols, kind, title) {
  const pairs = json(`#pairs-${kind}`) ?? [];
  const between = (a, b) => pairs.find((pair) => a !== b && pair.includes(a) && pair.includes(b))?.[2] ?? null;
  const grid = (cell) => symbols.map((a) => symbols.map((b) => cell(between(a, b), a, b)));
  const map = heatmap(`Correlations ${title.toLowerCase()}`, 90 + 28 * symbols.length, {
    rows: symbols,
    columns: symbols,
    shares: grid((value) => value),
    text: grid((value) => (value === null ? "" : fixed(Math.round(100 * value) || 0))),
    hover: grid((value, a, b) => `${plain(a)} and ${plain(b)}: ${fixed(value, 2)}`),
  });
  return panel(title, "", map);
}

function backtest(days) {
  const limit = days.map((one) => one.limit ?? null);
  const traces = [lineWithDots("VaR 99%", pluck(days, "date"), limit, MODEL), ...outcomeDots(days, "Return", "Breach")];
  const layout = { showlegend: true, xaxis: dateAxisOver(days), yaxis: percentAxis("Daily return") };
  const breaches = days.filter((one) => one.isBreach).reverse();
  const list = table(breaches, [
    { title: "Day", class: "", text: (one) => day(one.date) },
    { title: "Return", text: (one) => percent(one.actual, 2) },
    { title: "VaR 99%", unit: "the evening before", text: (one) => percent(one.limit, 2) },
  ]);
  const tested = count(days.filter((one) => "actual" in one).length, "day");
  const tally = `${breaches.length} ${breaches.length === 1 ? "breach" : "breaches"} in these ${tested}`;
  return [
    chart("Returns against their VaR", 300, traces, layout),
    breaches.length ? element("details", "breaches", element("summary", "", tally), list) : empty(tally),
  ];
}

for (const node of document.querySelectorAll("#pairs")) {
  const symbols = JSON.parse(node.dataset.symbols);
  const panels = [correlationPanel(symbols, "calm", "In calm"), correlationPanel(symbols, "volatile", "In stress")];
  node.append(block("columns", panels));
}

for (const node of document.querySelectorAll("#outcomes")) {
  const days = json("#outcomes script").map(([date, actual, limit, isBreach]) => ({ date, actual, limit, isBreach }));
  node.append(...withDates(withHoles(days), [], backtest));
}
