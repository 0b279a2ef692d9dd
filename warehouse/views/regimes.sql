-- One row per symbol and date.
SELECT *
FROM model_regimes
WHERE model = (SELECT value FROM store.meta WHERE key = 'headline')
