// The page's data, unpacked. The files in warehouse/queries/report/symbol say what each key holds.
"use strict";

const stored = json("#stored");

const LOG_UNIT = 1e-5;
const OUTCOME_GRACE_DAYS = 7; // as in the view forecast_outcomes

const dateOf = (age) => isoDay(Date.parse(stored.prices.last_bar) - age * DAY);
const annualised = (volatility, days = 1) =>
  volatility == null ? null : volatility * Math.sqrt(stored.prices.per_year / days);

// Oldest first.
const bars = (stored.prices?.age ?? [])
  .map((age, i) => ({
    age,
    date: dateOf(age),
    price: stored.prices.close * Math.exp(stored.prices.level[i] * LOG_UNIT),
  }))
  .sort((a, b) => b.age - a.age);
const barAt = new Map(bars.map((bar) => [bar.age, bar]));

const models = new Map((stored.models ?? []).map((row) => [row.model, row]));
const modelLabel = (model) => (models.get(model)?.enabled === false ? `${model} (disabled)` : model);
const about = (model) => settings.about[model] ?? "";
const modelCell = (model) => [modelLabel(model), element("small", "", about(model))];
const modelMenu = (names) =>
  menu(
    "Model",
    names.map((name) => [name, modelLabel(name)]),
  );

// The headline model and the forecaster lead, and the rest follow by name.
function byModel(a, b) {
  const leads = (row) => [settings.headline, settings.forecaster].includes(row.model);
  return leads(b) - leads(a) || a.model.localeCompare(b.model);
}

const fits = (stored.fits ?? []).sort(byModel);
const fitOf = (model) => fits.find((fit) => fit.model === model);

const metrics = (stored.metrics ?? [])
  .map(([model, horizon, metric, value, baseline, n]) => ({ model, horizon, metric, value, baseline, n }))
  .sort(byModel);
const score = (model, horizon, metric) =>
  metrics.find((row) => row.model === model && row.horizon === horizon && row.metric === metric);

// A model's {regime, probability} by age, from `known` or `hindsight`.
function regimeDays(view, model) {
  const found = new Map();
  for (const { regime, days } of (stored[view] ?? []).filter((row) => row.model === model)) {
    for (const packed of days) {
      const percentage = packed % 1000;
      found.set(Math.floor(packed / 1000), { regime, probability: percentage > 100 ? null : percentage / 100 });
    }
  }
  return found;
}

// The forecasts whose outcome is known, oldest first. `i` is a forecast's place in the lists of `series`.
function outcomes(series) {
  const settle = (age, i) => {
    const start = barAt.get(age);
    for (let late = 0; start && late <= OUTCOME_GRACE_DAYS; late++) {
      const end = barAt.get(series.target_age[i] - late);
      if (end) return { i, start, end, date: end.date, actual: Math.log(end.price / start.price) };
    }
    return [];
  };
  return series.age.flatMap(settle).sort((a, b) => b.start.age - a.start.age);
}

// No model gives a row before a symbol has a year of bars. This is the first day shown that can have one.
const firstModelled =
  stored.prices && bars[Math.max(0, stored.prices.per_year - 1 - (stored.prices.bars - bars.length))];

// Nothing, unless a backfill would give the model days that it lacks.
function backfillAdvice(model) {
  const first = models.get(model)?.first_date;
  if (!firstModelled || !first || Date.parse(first) - Date.parse(firstModelled.date) < 14 * DAY) return "";
  return " Earlier days can be replayed with regimes backfill.";
}

const notScored = () =>
  empty("No forecast has met its outcome yet. Scores build up night by night.", backfillAdvice(settings.forecaster));
