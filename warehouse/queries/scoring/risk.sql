SELECT
    0 AS symbol, list_position($models, model) - 1 AS model, horizon, date, origin = 'live' AS live,
    volatility, var_95, var_975, var_99, es_975
FROM store.portfolio_risk
WHERE portfolio IN $symbols
