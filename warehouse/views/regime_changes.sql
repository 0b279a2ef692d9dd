-- One row for each day whose headline regime differs from that of the bar before.
SELECT symbol, model, start_date AS date, previous_regime AS from_regime, regime AS to_regime, run_id
FROM store.spells
WHERE previous_regime IS NOT NULL
