-- The scopes that wait to be scored and have rows.
WITH changes AS (
    SELECT symbol, min(coalesce(since, DATE '0001-01-01')) AS since
    FROM store.pending WHERE step = 'evaluate' GROUP BY symbol
),

-- A change reaches back to the forecasts whose outcome is not before it, and an outcome can be a week late.
reached AS (
    SELECT symbol, year(min(least(date, since))) AS first_year
    FROM store.forecasts JOIN changes USING (symbol)
    WHERE target_date >= since - 7 AND target_date >= (SELECT min(since) - 7 FROM changes)
    GROUP BY symbol
)

SELECT symbol, min(first_date), sum(days), list(DISTINCT model), coalesce(any_value(first_year), 0)
FROM store.spans SEMI JOIN changes USING (symbol) LEFT JOIN reached USING (symbol)
GROUP BY symbol
