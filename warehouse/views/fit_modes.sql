-- One row per fit, regime and sub-mode.
WITH lists AS (
    SELECT
        fit_id, symbol, model, train_end, regimes,
        json_extract(parameters, '$.modes.rank')::INTEGER[] AS ranks,
        json_extract(parameters, '$.modes.share')::DOUBLE[] AS shares,
        json_extract(parameters, '$.modes.mean_return')::DOUBLE[] AS mean_returns,
        json_extract(parameters, '$.modes.volatility')::DOUBLE[] AS volatilities,
        json_extract(parameters, '$.modes.daily_range')::DOUBLE[] AS daily_ranges,
        json_extract(parameters, '$.modes.dof')::DOUBLE[] AS dofs
    FROM fits
    WHERE len(regimes) > 0
),

modes AS (
    SELECT
        fit_id, symbol, model, train_end, regimes,
        unnest(ranks) AS rank, unnest(shares) AS share, unnest(mean_returns) AS mean_return,
        unnest(volatilities) AS volatility, unnest(daily_ranges) AS daily_range, unnest(dofs) AS dof
    FROM lists
)

SELECT
    fit_id, symbol, model, train_end, regimes[rank + 1] AS regime, rank,
    row_number() OVER (in_regime ORDER BY volatility, mean_return) - 1 AS mode,
    share / sum(share) OVER in_regime AS weight,
    share, mean_return, volatility, daily_range, dof
FROM modes
WINDOW in_regime AS (PARTITION BY fit_id, symbol, model, train_end, rank)
