-- One row per symbol, model, date and regime. `transitions` is a square matrix, stored row by row.
WITH ranks AS (
    SELECT
        symbol, model, date, fit_id, probabilities, transitions, len(probabilities) AS size,
        generate_subscripts(probabilities, 1) AS i
    FROM store.regimes
)

SELECT
    r.symbol, r.model, r.date, f.regimes[r.i] AS regime, (r.i - 1)::TINYINT AS rank,
    r.probabilities[r.i] AS probability,
    list_dot_product(
        r.probabilities, list_select(r.transitions, range(r.i, r.size * r.size + 1, r.size))
    ) AS next_probability
FROM ranks AS r
JOIN fits AS f ON f.symbol = r.symbol AND f.model = r.model AND f.fit_id = r.fit_id
