-- Each model's record for the next day, and for a baseline, the verdict on `correlated` against it.
WITH scores AS (
    SELECT
        model, max(n) AS days,
        any_value(value) FILTER (metric = 'breach_01') AS breached,
        any_value(value) FILTER (metric = 'fz0') AS fz0
    FROM metrics
    WHERE symbol = $portfolio AND horizon = 1 AND period = 'all' AND metric IN ('breach_01', 'fz0')
    GROUP BY model
),

lights AS (
    SELECT model, light, breaches, n AS days_tested FROM traffic_lights WHERE portfolio = $portfolio AND period = 'all'
),

verdicts AS (
    SELECT baseline AS model, verdict
    FROM leaderboard
    WHERE symbol = $portfolio AND model = 'correlated' AND horizon = 1 AND starts_with(metric, 'fz0')
)

SELECT *
FROM scores LEFT JOIN lights USING (model) LEFT JOIN verdicts USING (model)
ORDER BY model <> 'correlated', model
