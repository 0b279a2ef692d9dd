-- The stored forecasts, with their call on the direction. A distribution's mean is only past drift, and no call.
SELECT *, CASE WHEN volatility IS NULL AND q50 IS NULL AND expected_return <> 0 THEN expected_return > 0 END AS is_buy
FROM store.forecasts
