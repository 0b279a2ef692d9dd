-- One row for each unbroken spell of the headline regime.
SELECT symbol, model, regime, start_date, end_date, days
FROM store.spells
