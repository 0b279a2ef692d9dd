-- Each model's class. A user's own has a digest of its code, and could bear the name of one of ours.
SELECT model, if(json_exists(settings, '$.code_digest'), NULL, json_extract_string(settings, '$.type'))
FROM store.model_settings
QUALIFY row_number() OVER (PARTITION BY model ORDER BY active DESC, settings_hash) = 1
ORDER BY model
