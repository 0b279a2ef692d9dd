-- One row for each forecast whose target has passed.
-- If no bar has the target's date, the first bar in the week after it stands in.
WITH arrivals AS (
    SELECT
        symbol,
        date - unnest(range(least(date - previous_date, 8)))::INTEGER AS target_date,
        date AS outcome_date,
        level AS outcome_level,
        close AS quoted_close
    FROM store.days JOIN prices USING (symbol, date)
),

settled AS (
    SELECT
        forecasts.*,
        outcome_date,
        ln(outcome_level / level) AS actual_return,
        quoted_close,
        expected_close * exp(actual_return - expected_return) AS restated_close
    -- Outer joins keep their order. Left to itself, DuckDB can pair each of a symbol's days with every other.
    FROM forecasts LEFT JOIN store.days USING (symbol, date) LEFT JOIN arrivals USING (symbol, target_date)
    WHERE coalesce(level * outcome_level, 0) > 0
),

-- A split or a change of unit between the two closes is no forecast error.
outcomes AS (
    SELECT
        * EXCLUDE (quoted_close, restated_close),
        CASE WHEN abs(ln(quoted_close / restated_close)) > 0.2 THEN restated_close ELSE quoted_close END AS actual_close
    FROM settled
)

SELECT
    *,
    pow(expected_return - actual_return, 2) AS squared_error,
    abs(expected_return - actual_return) AS absolute_error,
    CASE WHEN signal IS NOT NULL THEN sign(expected_return) = sign(actual_return) END AS direction_correct,
    (
        (actual_return - q01) * (0.01 - (actual_return < q01)::INTEGER)
        + (actual_return - q05) * (0.05 - (actual_return < q05)::INTEGER)
        + (actual_return - q25) * (0.25 - (actual_return < q25)::INTEGER)
        + (actual_return - q50) * (0.50 - (actual_return < q50)::INTEGER)
        + (actual_return - q75) * (0.75 - (actual_return < q75)::INTEGER)
        + (actual_return - q95) * (0.95 - (actual_return < q95)::INTEGER)
        + (actual_return - q99) * (0.99 - (actual_return < q99)::INTEGER)
    ) / 7 AS pinball,
    CASE WHEN volatility > 0 THEN 2 * ln(volatility::DOUBLE) + pow(actual_return / volatility, 2) END AS qlike,
    actual_return < q01 AS breach_01,
    actual_return < q05 AS breach_05
FROM outcomes
