-- A number to six digits, or NULL if JSON cannot hold it.
CREATE OR REPLACE TEMPORARY MACRO short(x) AS if(isfinite(x), printf('%.6g', x)::DOUBLE, NULL);

-- One row for each symbol to show. Its history goes back five years, or to its first regime if that is earlier.
CREATE OR REPLACE TEMPORARY TABLE shown AS
WITH chosen AS (
    SELECT symbol, calendar, currency, periods_per_year FROM symbols WHERE symbol IN $symbols
),

newest AS (
    SELECT symbol, max(date) AS last_bar FROM store.days SEMI JOIN chosen USING (symbol) GROUP BY symbol
),

labelled AS (
    SELECT symbol, min(start_date) AS first_regime FROM store.spells GROUP BY symbol
)

SELECT *, least((last_bar - INTERVAL 5 YEAR)::DATE, first_regime) AS first_day
FROM chosen LEFT JOIN newest USING (symbol) LEFT JOIN labelled USING (symbol)
