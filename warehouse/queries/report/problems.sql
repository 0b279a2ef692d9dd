-- One row for each open problem and the symbols or portfolios that have it, the gravest first.
WITH by_symbol AS (
    SELECT symbol, date, kind, message, priority, list(model ORDER BY model) AS models
    FROM open_problems
    WHERE symbol IN $names
    GROUP BY ALL
),

worded AS (
    SELECT
        symbol, date, priority,
        replace(kind, '_', ' ') AS kind,
        CASE WHEN kind = 'skipped' THEN concat(
            'no rows from ', if(len(models) > 3, len(models) || ' models', array_to_string(models, ', ')),
            ': ', message
        ) ELSE message END AS message
    FROM by_symbol
)

SELECT list(symbol ORDER BY symbol) AS symbols, date, kind, message, priority, priority = 1 AS failed
FROM worded
GROUP BY ALL
ORDER BY priority, date DESC, symbols, message
