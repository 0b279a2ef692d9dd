// The page's data, unpacked. The files in sql/symbol say what each key holds.
"use strict";

const settings = JSON.parse(document.getElementById("settings").textContent);
const stored = JSON.parse(document.getElementById("stored").textContent);

const DAY = 86400000;
const LOG_UNIT = 1e-5;
const OUTCOME_GRACE_DAYS = 7; // as in the view forecast_outcomes

const tone = (regime) => settings.tones[regime] ?? 1;
const distinct = (values) => [...new Set(values)];
const pluck = (rows, key) => rows.map((row) => row[key]);
const dateOf = (age) => new Date(Date.parse(stored.prices.last_bar) - age * DAY).toISOString().slice(0, 10);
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

const NOT_SCORED =
  "No forecast has met its outcome yet. Scores build up night by night, or at once with regimes backfill.";
