-- One row for each unbroken spell of the headline model. A bar without a regime ends a spell.
WITH labelled AS (
    SELECT symbol, model, date, regime, probability, p_volatile, p_switch, p_change, run_id
    FROM store.regimes
    WHERE symbol IN $symbols AND model = $model
),

-- The first and last day of each spell tell all, and are few.
steps AS (
    SELECT
        labelled.*,
        row_number() OVER history AS day,
        CASE WHEN lag(date) OVER history = previous_date THEN lag(regime) OVER history END AS previous_regime
    FROM labelled JOIN store.days USING (symbol, date)
    WINDOW history AS (PARTITION BY symbol ORDER BY date)
    QUALIFY previous_regime IS DISTINCT FROM regime
        OR lead(regime) OVER history IS DISTINCT FROM regime
        OR lead(previous_date) OVER history <> date
),

numbered AS (
    SELECT
        *,
        count(*) FILTER (regime IS DISTINCT FROM previous_regime) OVER (PARTITION BY symbol ORDER BY date) AS spell
    FROM steps
)

SELECT
    symbol,
    model,
    regime,
    min(date) AS start_date,
    max(date) AS end_date,
    max(day) - min(day) + 1 AS days,
    arg_min_null(previous_regime, date) AS previous_regime,
    arg_min(run_id, date) AS run_id,
    arg_max_null(probability, date) AS probability,
    arg_max_null(p_volatile, date) AS p_volatile,
    arg_max_null(p_switch, date) AS p_switch,
    arg_max_null(p_change, date) AS p_change
FROM numbered
GROUP BY symbol, model, regime, spell
ORDER BY symbol, start_date
