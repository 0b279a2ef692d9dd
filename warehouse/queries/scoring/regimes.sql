-- Places in the lists join far faster than names.
WITH stored AS (
    SELECT * REPLACE (list_position($symbols, symbol) - 1 AS symbol, list_position($models, model) - 1 AS model)
    FROM store.regimes AS own
    WHERE own.symbol IN $symbols
),

hindsight AS (
    SELECT
        list_position($symbols, symbol) - 1 AS symbol, list_position($models, model) - 1 AS model,
        unnest(dates) AS date, rank
    FROM store.hindsight AS own
    WHERE own.symbol IN $symbols AND list_max(dates) >= $start
),

-- Whatever a model calls its regimes, its highest rank is the volatile one.
tops AS (SELECT fit_id, len(regimes) - 1 AS top_rank FROM fits WHERE symbol IN $symbols AND regimes IS NOT NULL)

SELECT
    symbol, model, 0 AS horizon, date, origin = 'live' AS live, regime, stored.rank, p_volatile, p_change,
    coalesce(stored.rank = top_rank, false) AS volatile,
    hindsight.rank::FLOAT AS hindsight_rank
FROM stored LEFT JOIN tops USING (fit_id) LEFT JOIN hindsight USING (symbol, model, date)
