-- The changes of headline regime that are news, then the few before those, newest first.
-- News is a change on the day of a symbol's newest regime, or one that the last nightly saw while it caught up.
WITH last_night AS (
    SELECT symbol, date
    FROM store.regimes
    WHERE origin <> 'replay' AND model = (SELECT value FROM store.meta WHERE key = 'headline')
        AND run_id = (SELECT max(run_id) FROM store.regimes WHERE origin <> 'replay')
),

changes AS (
    SELECT
        symbol, date, from_regime, to_regime,
        is_recent AND (date = last_regime OR last_night.symbol IS NOT NULL) AS is_news
    FROM regime_changes JOIN chosen USING (symbol) LEFT JOIN last_night USING (symbol, date)
)

SELECT *
FROM changes
QUALIFY is_news OR row_number() OVER (PARTITION BY is_news ORDER BY date DESC, symbol) <= 3
ORDER BY date DESC, to_regime DESC, symbol
