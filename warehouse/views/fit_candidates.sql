-- One row per fit and size that it tried. They are stored best first.
WITH lists AS (
    SELECT
        fit_id, symbol, model, train_end,
        json_extract(parameters, '$.candidates.n_states')::INTEGER[] AS states,
        json_extract(parameters, '$.candidates.n_mix')::INTEGER[] AS components,
        json_extract(parameters, '$.candidates.log_likelihood')::DOUBLE[] AS log_likelihoods,
        json_extract(parameters, '$.candidates.bic')::DOUBLE[] AS bics
    FROM fits
    WHERE len(regimes) > 0
)

SELECT
    fit_id, symbol, model, train_end,
    unnest(states) AS n_states, unnest(components) AS n_mix,
    unnest(log_likelihoods) AS log_likelihood, unnest(bics) AS bic,
    generate_subscripts(bics, 1) = 1 AS chosen
FROM lists
