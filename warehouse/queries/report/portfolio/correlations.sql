-- For each kind of day, the mean over all pairs of holdings, and as JSON the pairs among $symbols: [a, b, correlation].
SELECT
    regime,
    avg(correlation) AS mean,
    to_json(
        list(json_array(symbol_a, symbol_b, round(correlation::DOUBLE, 4)))
        FILTER (symbol_a IN $symbols AND symbol_b IN $symbols)
    ) AS pairs
FROM store.correlations
WHERE portfolio = $portfolio AND model = 'correlated'
GROUP BY regime
