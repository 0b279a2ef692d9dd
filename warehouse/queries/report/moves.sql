-- Each recent symbol's return on the day of its newest regime, the largest against its forecast first.
WITH moves AS (
    SELECT symbol, date AS day, previous_date AS date, log_return
    FROM store.days SEMI JOIN (SELECT symbol, last_regime AS date FROM chosen WHERE is_recent) USING (symbol, date)
)

SELECT
    symbol, day AS date, exp(log_return) - 1 AS day_return,
    abs(log_return - expected_return) / volatility AS size,
    log_return NOT BETWEEN q01 AND q99 AS is_shock
FROM moves JOIN store.forecasts USING (symbol, date)
WHERE model = (SELECT value FROM store.meta WHERE key = 'forecaster') AND horizon = 1 AND volatility > 0
ORDER BY size DESC, symbol
