-- One row for each tracked symbol, whether or not it has a regime yet.
WITH newest AS (
    SELECT *
    FROM store.spells
    QUALIFY end_date = max(end_date) OVER (PARTITION BY symbol)
),

-- Whatever the hour of the nightly, it has had its turn within a day of a close.
due AS (
    SELECT calendar, max(date) AS session
    FROM store.calendar_days
    WHERE is_session AND close_at < now() - INTERVAL 24 HOUR
    GROUP BY calendar
)

SELECT
    symbol,
    model,
    end_date AS date,
    regime,
    probability,
    p_volatile,
    p_switch,
    start_date AS since,
    days,
    coalesce(end_date < session, end_date IS NULL) AS stale
FROM symbols LEFT JOIN newest USING (symbol) LEFT JOIN due USING (calendar)
WHERE tracked
ORDER BY symbol
