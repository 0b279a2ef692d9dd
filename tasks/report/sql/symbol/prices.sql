-- The adjusted price on the scale of the newest close, as its log in units of 1e-5, which any price keeps short.
WITH newest AS (
    SELECT s.*, d.level AS last_level, p.close
    FROM shown AS s
    JOIN store.days AS d ON d.symbol = s.symbol AND d.date = s.last_bar
    JOIN prices AS p ON p.symbol = s.symbol AND p.date = s.last_bar
),

series AS (
    SELECT symbol, list(last_bar - date) AS age, list((ln(level / last_level) * 1e5)::INTEGER) AS level
    FROM store.days JOIN newest USING (symbol)
    WHERE date >= first_day
    GROUP BY symbol
)

SELECT symbol, to_json({last_bar: last_bar, close: close, currency: currency, per_year: periods_per_year, age: age, level: level})
FROM series JOIN newest USING (symbol)
