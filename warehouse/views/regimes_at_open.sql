-- One row per symbol and date, carrying the regime of the bar before it.
WITH newest AS (
    SELECT symbol, max(date) AS date FROM store.days GROUP BY symbol
),

-- The session after the newest bar has no bar yet, but its opening regime is already known.
openings AS (
    SELECT symbol, date, previous_date FROM store.days
    UNION ALL
    SELECT n.symbol, c.next_session, n.date
    FROM newest AS n
    JOIN symbols AS s ON s.symbol = n.symbol
    JOIN store.calendar_days AS c ON c.calendar = s.calendar AND c.date = n.date
)

SELECT
    o.symbol, r.model, o.date, r.date AS as_of, r.regime, r.rank, r.probability, r.p_volatile, r.p_switch,
    r.fit_id, r.trained_through, r.run_id, r.origin, r.known_at, r.flagged
FROM openings AS o
JOIN regimes AS r ON r.symbol = o.symbol AND r.date = o.previous_date
