-- A number to six digits, or NULL if JSON cannot hold it.
CREATE OR REPLACE TEMPORARY MACRO short(x) AS if(isfinite(x), printf('%.6g', x)::DOUBLE, NULL);

-- One row for each symbol of the report, with its newest bar and the day of its newest regime.
-- Its history goes back five years, or to its first regime if that is earlier.
CREATE OR REPLACE TEMPORARY TABLE chosen AS
WITH named AS (
    SELECT symbol, calendar, currency, periods_per_year FROM symbols WHERE symbol IN $symbols
),

newest AS (
    SELECT symbol, max(date) AS date, count(*) AS bars FROM store.days SEMI JOIN named USING (symbol) GROUP BY symbol
),

bars AS (
    SELECT symbol, bars, date AS last_bar, level AS last_level, exp(log_return) - 1 AS day_return
    FROM store.days JOIN newest USING (symbol, date)
),

closes AS (
    SELECT symbol, arg_max(close, prices.date) AS close, bool_or(high > low) IS TRUE AS has_range
    FROM prices JOIN newest USING (symbol)
    WHERE prices.date BETWEEN newest.date - 30 AND newest.date
    GROUP BY symbol
),

labelled AS (
    SELECT symbol, min(start_date) AS first_regime, max(end_date) AS last_regime FROM regime_spells GROUP BY symbol
)

SELECT
    *,
    least((last_bar - INTERVAL 5 YEAR)::DATE, first_regime) AS first_day,
    -- Markets close on different days, but a regime further behind than a long weekend is no news.
    (last_regime >= max(last_regime) OVER () - 4) IS TRUE AS is_recent
FROM named LEFT JOIN bars USING (symbol) LEFT JOIN closes USING (symbol) LEFT JOIN labelled USING (symbol)
