-- One row for each shown symbol, tracked or not.
WITH closes AS (
    SELECT d.symbol, p.close, exp(d.log_return) - 1 AS day_return
    FROM shown AS s
    JOIN store.days AS d ON d.symbol = s.symbol AND d.date = s.last_bar
    JOIN prices AS p ON p.symbol = s.symbol AND p.date = s.last_bar
),

spells AS (
    SELECT
        symbol, end_date AS date, regime, start_date AS since, days, previous_regime, p_volatile, p_switch
    FROM store.spells
    QUALIFY end_date = max(end_date) OVER (PARTITION BY symbol)
),

tomorrow AS (
    SELECT symbol, volatility * sqrt(periods_per_year) AS volatility, exp(q05::DOUBLE) - 1 AS var_95
    FROM store.newest_forecasts JOIN shown USING (symbol)
    WHERE horizon = 1
),

skipped AS (
    SELECT symbol, reason AS skip_reason
    FROM store.skips
    WHERE model = (SELECT value FROM store.meta WHERE key = 'headline')
)

SELECT *
FROM shown
LEFT JOIN closes USING (symbol)
LEFT JOIN spells USING (symbol)
LEFT JOIN tomorrow USING (symbol)
LEFT JOIN skipped USING (symbol)
LEFT JOIN (SELECT symbol, stale FROM current_regimes) USING (symbol)
ORDER BY symbol
