-- One row for each of these portfolios, which may be the market: its newest regime, the history of its regimes as
-- JSON, [date, regime, share_volatile, average_correlation], and its traffic light.
WITH days AS (
    SELECT *, lag(regime) OVER (PARTITION BY portfolio ORDER BY date) AS previous_regime
    FROM portfolio_regimes
    WHERE portfolio IN $names
),

histories AS (
    SELECT
        portfolio, max(date) AS date,
        max(date) FILTER (regime IS DISTINCT FROM previous_regime) AS since,
        bool_or(regime <> previous_regime) AS has_changed,
        to_json(list(
            json_array(date, regime, round(share_volatile::DOUBLE, 4), round(average_correlation::DOUBLE, 4))
            ORDER BY date
        )) AS history
    FROM days
    GROUP BY portfolio
),

regimes AS (
    SELECT
        portfolio, date AS last_regime, regime, since, has_changed, history, p_volatile, share_volatile,
        average_correlation, turbulence, members
    FROM histories JOIN days USING (portfolio, date)
),

skipped AS (
    SELECT symbol AS portfolio, reason AS skip_reason FROM store.skips WHERE model = 'portfolio_hmm'
),

lights AS (
    SELECT portfolio, light, breaches, n AS days_tested
    FROM traffic_lights
    WHERE portfolio IN $names AND model = 'correlated' AND period = 'all'
),

dated AS (
    SELECT *, coalesce(last_risk, last_regime) AS date
    FROM (SELECT portfolio, automatic FROM portfolios WHERE portfolio IN $names)
    LEFT JOIN regimes USING (portfolio)
    LEFT JOIN skipped USING (portfolio)
    LEFT JOIN lights USING (portfolio)
    LEFT JOIN (SELECT DISTINCT portfolio, date AS last_risk FROM current_portfolio_risk) USING (portfolio)
)

SELECT dated.*, coalesce(epoch_ms(stale_at), 0) AS stale_at
FROM dated LEFT JOIN store.portfolio_days USING (portfolio, date)
ORDER BY portfolio
