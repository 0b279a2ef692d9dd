// The price shaded by regime, and what each regime model says.
"use strict";

const VIEWS = [
  ["known", "As known then"],
  ["hindsight", "Hindsight"],
];

function priceAxis(options) {
  const { close, currency } = stored.prices;
  const title = `Adjusted close, ${plain(currency ?? "price units")}`;
  return axis(title, { tickformat: ",.6~r", hoverformat: close >= 10 ? ",.2f" : ".5r", ...options });
}

function regimeSection() {
  if (!bars.length) return empty("No prices are stored yet.");
  if (!fits.length) return withDates(bars, [], (shown) => regimeChart(shown, new Map(), new Map()));
  const model = modelMenu(pluck(fits, "model"));
  return [
    withDates(bars, [switcher("View", VIEWS), model], regimeView),
    block(
      "columns halves",
      panel("What each model says", "on its newest day", modelsNow()),
      following([model], regimeTable),
    ),
  ];
}

function regimeNames(model) {
  const seen = pluck(
    (stored.known ?? []).filter((row) => row.model === model),
    "regime",
  );
  return distinct([...fitOf(model).regimes, ...seen]).sort((a, b) => tone(a) - tone(b));
}

function regimeView(shown, view, model) {
  const days = regimeDays(view, model);
  const { regimes } = fitOf(model);
  const top = regimes.at(-1);
  let probability = `P(${plain(top)})`;
  // Hindsight keeps the probability of the day's own regime, which gives the other's only if there are two.
  if (view === "hindsight" && regimes.length > 2) probability = "P(shaded regime)";
  else if (view === "hindsight") {
    for (const found of days.values()) {
      if (found.regime !== top && found.probability != null) found.probability = 1 - found.probability;
    }
  }
  const trend = model === "trend" ? new Map() : regimeDays(view, "trend");
  const trends = trend.size ? regimeNames("trend") : [];
  return [
    block(
      "heading",
      element("span", "quiet", `${model}: ${about(model)}`),
      legend(distinct([...regimeNames(model), ...trends])),
    ),
    regimeChart(shown, days, trend, probability),
    note(regimeCaption(view, model, days)),
  ];
}

function regimeCaption(view, model, days) {
  if (view === "hindsight") {
    if (!days.size) return `${model} has no hindsight for these days.`;
    return "Hindsight labels each day in the light of all later ones, so it turns earlier and more cleanly than anyone could have traded.";
  }
  return [
    "Each day is labelled from the bars up to its own close, and nothing later. ",
    "Most models keep a label until the evidence against it is strong, so the probability can move first.",
    firstModelled &&
      firstModelled !== bars[0] &&
      ` The days before ${day(firstModelled.date)} are blank because a model needs a year of bars to learn from.`,
    days.size < 21 && ` So far ${count(days.size, "day")} of ${model} ${days.size === 1 ? "is" : "are"} stored.`,
    backfillAdvice(model),
  ];
}

// From the top: the price on its regimes, a band for the trend, and the probability.
function regimeChart(shown, days, trend, probability) {
  const [dates, prices] = [pluck(shown, "date"), pluck(shown, "price")];
  const [labels, trends] = [days, trend].map((found) => shown.map(({ date, age }) => ({ date, ...found.get(age) })));
  const chances = labels.map((label) => label.probability ?? null);
  const hasChances = chances.some((chance) => chance !== null);
  const floor = hasChances ? 0.25 : 0;
  const isWide = Math.max(...prices) > 5 * Math.min(...prices);
  const scale = isWide ? { type: "log", tickmode: "linear", dtick: "D2" } : { tickmode: "auto" };
  const text = labels.map((label) => plain(label.regime ?? ""));
  const customdata = trends.map(({ regime }) => (regime ? `, trend ${plain(regime)}` : ""));
  const hovertemplate = "%{y} %{text}%{customdata}<extra></extra>";
  const traces = [
    ...shading(labels),
    lineWithDots("Price", dates, prices, INK, { yaxis: "y2", text, customdata, hovertemplate }),
    ...shading(trends, { yaxis: "y4", strength: 2.6 }),
  ];
  const layout = {
    hovermode: "x unified",
    hoversubplots: "axis",
    margin: { l: 8, r: 16, t: 8, b: 28 },
    xaxis: dateAxisOver(shown, { anchor: "free", position: 0 }),
    yaxis: axis("", { domain: [floor + (trend.size ? 0.05 : 0), 1], range: [0, 1], visible: false }),
    yaxis2: priceAxis({ overlaying: "y", showgrid: false, ...scale }),
    yaxis3: percentAxis(probability, { domain: [0, 0.2], range: [-0.03, 1.03], dtick: 0.5, hoverformat: ".0%" }),
    yaxis4: axis("", {
      domain: [floor, floor + 0.035],
      range: [0, 1],
      tickvals: [0.5],
      ticktext: ["Trend"],
      showgrid: false,
    }),
  };
  if (isWide) layout.yaxis2.title.text += " (log scale)";
  if (hasChances) traces.push(lineWithDots(probability, dates, chances, MODEL, { yaxis: "y3" }));
  return chart("Price shaded by regime", NARROW ? 380 : 460, traces, layout);
}

function modelsNow() {
  const spells = (model) => stored.spells?.find((row) => row.model === model);
  const dated = (fit) => fit.date !== stored.prices.last_bar && element("small", "", `on ${day(fit.date)}`);
  return table(fits, [
    { title: "Model", class: "", text: (fit) => modelCell(fit.model) },
    { title: "Regime", class: "", text: (fit) => [regimeLabel(fit.regime), dated(fit)] },
    { title: "Volatile", unit: "or bear", text: (fit) => percent(fit.p_volatile) },
    { title: "Change", unit: "in 5 days", text: (fit) => percent(fit.p_change, 1) },
    { title: "Switches", unit: "a year", text: (fit) => fixed(spells(fit.model)?.switches, 1) },
  ]);
}

function regimeTable(model) {
  const rows = (stored.spells ?? []).filter((row) => row.model === model).sort((a, b) => a.rank - b.rank);
  return panel(
    "What followed each regime",
    `${model}, as known then`,
    table(rows, [
      { title: "Regime", class: "", text: (row) => regimeLabel(row.regime) },
      { title: "Share", unit: "of days", text: (row) => percent(row.share) },
      { title: "Spell", unit: "mean days", text: (row) => fixed(row.spell_days) },
      { title: "Return", unit: "next day", text: (row) => change(row.next_return, 3) },
      { title: "Volatility", unit: "next 21 days", text: (row) => percent(annualised(row.next_volatility), 1) },
    ]),
    note("Means over all stored days. A spell is an unbroken run of one regime. Volatility is annualised."),
  );
}
