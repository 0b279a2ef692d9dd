-- One row per fit of a discrete HMM, regime and observation.
WITH by_regime AS (
    SELECT
        fit_id, symbol, model, train_end,
        json_extract_string(parameters, '$.observations[*]') AS observations,
        unnest(regimes) AS regime, generate_subscripts(regimes, 1) - 1 AS rank,
        unnest(json_extract(parameters, '$.emissions')::DOUBLE[][]) AS probabilities
    FROM fits
    WHERE len(regimes) > 0 AND json_extract(parameters, '$.emissions') IS NOT NULL
)

SELECT
    fit_id, symbol, model, train_end, regime, rank,
    unnest(observations) AS observation, unnest(probabilities) AS probability
FROM by_regime
