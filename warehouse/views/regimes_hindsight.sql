-- One row per symbol, model and date.
SELECT symbol, model, unnest(dates) AS date, regime, rank, unnest(probabilities) AS probability
FROM store.hindsight
