-- One row per fit and regime: its sub-modes taken together.
WITH mixed AS (
    SELECT
        fit_id, symbol, model, train_end, regime, rank,
        sum(share) AS share,
        sum(weight * mean_return) AS mean_return,
        sum(weight * (volatility ^ 2 + mean_return ^ 2)) AS mean_square,
        exp(sum(weight * ln(daily_range))) AS daily_range
    FROM fit_modes
    GROUP BY ALL
),

staying AS (
    SELECT m.*, (json_extract(f.parameters, '$.p_stay')::DOUBLE[])[m.rank + 1] AS p_stay
    FROM mixed AS m
    JOIN fits AS f ON f.symbol = m.symbol AND f.model = m.model AND f.fit_id = m.fit_id
)

SELECT
    fit_id, symbol, model, train_end, regime, rank, share, mean_return,
    sqrt(abs(mean_square - mean_return ^ 2)) AS volatility,
    daily_range, p_stay, 1 / nullif(1 - p_stay, 0) AS expected_days
FROM staying
