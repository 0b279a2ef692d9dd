-- One row per symbol, model, date and horizon. Only returns are stored, so a split falsifies nothing.
SELECT
    f.symbol, f.model, f.date, f.horizon, f.target_date, f.expected_return,
    p.close * exp(f.expected_return::DOUBLE) AS expected_close,
    f.p_up,
    CASE WHEN f.is_buy THEN 'buy' WHEN NOT f.is_buy THEN 'sell' END AS signal,
    f.volatility, f.q01, f.q05, f.q25, f.q50, f.q75, f.q95, f.q99,
    f.fit_id, f.trained_through, f.run_id, f.origin, c.close_at AS known_at, f.flagged, f.var_975, f.es_975
FROM store.signals AS f
LEFT JOIN prices AS p ON p.symbol = f.symbol AND p.date = f.date
LEFT JOIN symbols AS s ON s.symbol = f.symbol
LEFT JOIN store.calendar_days AS c ON c.calendar = s.calendar AND c.date = f.date
