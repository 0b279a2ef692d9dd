-- The adjusted price as the log of its ratio to the newest, in units of 1e-5, which is short at any price.
WITH series AS (
    SELECT symbol, list(last_bar - date) AS age, list((ln(level / last_level) * 1e5)::INTEGER) AS level
    FROM store.days JOIN batch USING (symbol)
    WHERE date >= first_day
    GROUP BY symbol
)

SELECT
    symbol,
    to_json({
        last_bar: last_bar, close: close, currency: currency, per_year: periods_per_year, bars: bars,
        age: age, level: level
    })
FROM series JOIN batch USING (symbol)
