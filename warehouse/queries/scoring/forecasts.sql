SELECT
    list_position($symbols, symbol) - 1 AS symbol, list_position($models, model) - 1 AS model,
    horizon, date, origin = 'live' AS live, target_date, is_buy IS NOT NULL AS has_signal,
    expected_return, p_up, volatility, q01, q05, q25, q50, q75, q95, q99, var_975, es_975
FROM store.signals AS stored
WHERE stored.symbol IN $symbols
