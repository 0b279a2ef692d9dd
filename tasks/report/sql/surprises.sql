-- The newest returns that fell outside the 98% interval forecast the day before, most unusual first.
WITH moves AS (
    SELECT d.symbol, d.date, d.previous_date, d.log_return
    FROM store.days AS d JOIN shown AS s ON d.symbol = s.symbol AND d.date = s.last_bar
    WHERE s.last_bar >= (SELECT max(last_bar) - 4 FROM shown)
)

SELECT m.symbol, m.date, exp(log_return) - 1 AS day_return, exp(q01) - 1 AS low, exp(q99) - 1 AS high
FROM moves AS m JOIN store.forecasts AS f ON f.symbol = m.symbol AND f.date = m.previous_date
WHERE model = (SELECT value FROM store.meta WHERE key = 'forecaster') AND horizon = 1
    AND log_return NOT BETWEEN q01 AND q99
ORDER BY abs(log_return) / volatility DESC, m.symbol
