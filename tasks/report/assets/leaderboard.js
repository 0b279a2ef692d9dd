// Whether any model beats its baseline: one sentence, then a line for each score that opens into its table.
"use strict";

const threePlaces = (value) => fixed(value, 3);
const smallPercent = (value) => percent(value, 4);
// The question that a score answers, what it is, and how it is written.
const TESTED = {
  pinball: ["Range of outcomes", "pinball loss: how far the quantiles miss", smallPercent],
  qlike: ["Volatility", "QLIKE: the error in the size of moves", threePlaces],
  fz0: ["Large losses", "FZ0 loss: the error of VaR and shortfall together", threePlaces],
  rmse: ["Return", "RMSE: the typical error of the expected return", smallPercent],
  volatility_ratio: [
    "Separation",
    "next month's volatility after a volatile day, over that after a calm one",
    threePlaces,
  ],
  switches_per_year: ["Steadiness", "changes of label a year", (value) => fixed(value, 1)],
  change_brier: ["Chance of a change", "Brier score: the squared error of that chance", (value) => fixed(value, 4)],
  sharpe: ["Holding only when calm or bull", "Sharpe ratio: return over risk, after costs", (value) => fixed(value, 2)],
  accuracy: ["Decoding", "accuracy: the share of days labelled right", (value) => percent(value, 1)],
};
const HIGHER_IS_BETTER = ["volatility_ratio", "sharpe", "accuracy"];
const VERDICTS = ["better", "not distinguishable", "worse", "too few days"];
const COMPARED = { better: "does better", worse: "does worse", "not distinguishable": "does about as well" };

function leaderboardSection() {
  const rows = (stored.leaderboard ?? [])
    .map(([model, horizon, metric, verdict, value, baseline, baselineValue, p, n]) => ({
      ...{ model, horizon, verdict, value, baseline, baselineValue, p, n },
      metric: metric.replace("_vs_yesterday", ""),
    }))
    .filter((row) => row.model !== row.baseline);
  if (!rows.length) return empty("Nothing has been scored against a baseline yet.");
  const horizons = distinct(pluck(rows, "horizon")).sort((a, b) => (a || Infinity) - (b || Infinity));
  const options = horizons.map((days) => [days, days ? count(days, "day") : "Regimes"]);
  return [
    element("p", "lead", whatWorks(rows)),
    withControls([switcher("Leaderboard", options)], (horizon) =>
      distinct([...Object.keys(TESTED), ...pluck(rows, "metric")]).map((metric) =>
        ranking(rows.filter((row) => row.horizon === horizon && row.metric === metric)),
      ),
    ),
    note(
      "Open a score to see each model beside its baseline, out of sample, over all stored days. Better and worse mean ",
      "a Diebold-Mariano p-value under 0.05, which luck alone gives one time in twenty.",
    ),
  ];
}

// The forecaster and the headline model speak for their kind, since the best of many would often win by luck.
function whatWorks(rows) {
  if (!rows.some((row) => COMPARED[row.verdict]))
    return "There are too few days yet to tell whether anything works here.";
  const judged = (metric) => rows.filter((row) => row.metric === metric && row.horizon <= 1 && COMPARED[row.verdict]);
  const clause = (what, model, metric) => {
    const row = judged(metric).find((one) => one.model === model);
    return `${what} (${model}) ${row ? COMPARED[row.verdict] : "cannot be judged yet"}`;
  };
  const returns = judged("rmse");
  const winners = returns.filter((row) => row.verdict === "better").length;
  const clauses = [
    clause("the risk forecast", settings.forecaster, "pinball"),
    clause("the regime label", settings.headline, "volatility_ratio"),
    returns.length > 0 &&
      `${winners || "none"} of ${count(returns.length, "forecast")} of the next day's return ${winners > 1 ? "do" : "does"} better`,
  ].filter(Boolean);
  return `Against their baselines, ${new Intl.ListFormat("en-US").format(clauses)}.`;
}

const verdictLabel = (verdict, text = verdict) =>
  element("span", ["better", "worse"].includes(verdict) ? verdict : "quiet", text);

function ranking(rows) {
  if (!rows.length) return null;
  const { metric } = rows[0];
  const [title, meaning, text] = TESTED[metric] ?? [words(metric), "", significant];
  const rising = HIGHER_IS_BETTER.includes(metric);
  rows.sort((a, b) => (rising ? b.value - a.value : a.value - b.value));
  const tally = VERDICTS.map((verdict) => {
    const own = rows.filter((row) => row.verdict === verdict);
    const who = verdict === "better" ? `: ${distinct(pluck(own, "model")).join(", ")}` : "";
    return own.length > 0 && verdictLabel(verdict, `${own.length} ${verdict}${who}`);
  });
  return element(
    "details",
    "ranking",
    element("summary", "", block("", title, element("small", "", meaning)), block("tally", tally)),
    table(rows, [
      { title: "Model", class: "", text: (row) => modelCell(row.model) },
      { title: "Verdict", class: "", text: (row) => verdictLabel(row.verdict) },
      { title: "Score", unit: rising ? "higher is better" : "lower is better", text: (row) => text(row.value) },
      { title: "p-value", text: (row) => (row.p != null && row.p < 0.001 ? "< 0.001" : fixed(row.p, 3)) },
      { title: "Baseline", class: "", text: (row) => [row.baseline, element("small", "", about(row.baseline))] },
      { title: "Its score", text: (row) => text(row.baselineValue) },
      { title: "Days", text: (row) => fixed(row.n) },
    ]),
  );
}
