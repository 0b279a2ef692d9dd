-- One row per symbol and usable bar.
SELECT symbol, date, log_return, log_return > 0 AS is_up, price_change, return_bucket
FROM store.days
