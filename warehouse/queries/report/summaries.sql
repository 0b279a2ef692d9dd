-- One row for each chosen symbol, tracked or not. `stale_at` is in milliseconds, for the reader's clock.
WITH spells AS (
    SELECT
        symbol, end_date AS last_regime, regime, start_date AS since, days, previous_regime, p_volatile, p_change
    FROM store.spells
),

tomorrow AS (
    SELECT
        symbol, date AS last_forecast, volatility * sqrt(periods_per_year) AS volatility,
        exp(q05::DOUBLE) - 1 AS var_95
    FROM store.newest_forecasts JOIN chosen USING (symbol)
    WHERE horizon = 1
),

skipped AS (
    SELECT symbol, reason AS skip_reason
    FROM store.skips
    WHERE model = (SELECT value FROM store.meta WHERE key = 'headline')
),

dated AS (
    SELECT *, coalesce(least(last_regime, last_forecast), last_bar) AS date
    FROM chosen
    LEFT JOIN spells USING (symbol, last_regime)
    LEFT JOIN tomorrow USING (symbol)
    LEFT JOIN skipped USING (symbol)
    LEFT JOIN (SELECT symbol, trend, doubt FROM current_regimes) USING (symbol)
)

SELECT dated.*, coalesce(epoch_ms(stale_at), 0) AS stale_at
FROM dated LEFT JOIN store.calendar_days USING (calendar, date)
ORDER BY symbol
