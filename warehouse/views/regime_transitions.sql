-- One row per symbol, model, date, from_regime and to_regime.
WITH cells AS (
    SELECT
        symbol, model, date, fit_id, len(probabilities) AS size,
        unnest(transitions) AS probability, generate_subscripts(transitions, 1) - 1 AS cell
    FROM store.regimes
)

SELECT
    c.symbol, c.model, c.date,
    f.regimes[c.cell // c.size + 1] AS from_regime, f.regimes[c.cell % c.size + 1] AS to_regime,
    c.probability
FROM cells AS c
JOIN fits AS f ON f.symbol = c.symbol AND f.model = c.model AND f.fit_id = c.fit_id
