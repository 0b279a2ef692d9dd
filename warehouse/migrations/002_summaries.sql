CREATE TABLE store.spans (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    first_date DATE NOT NULL,
    last_date DATE NOT NULL,
    days INTEGER NOT NULL,
    missing_days INTEGER NOT NULL
);

CREATE TABLE store.spells (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    regime VARCHAR NOT NULL,
    start_date DATE NOT NULL,
    end_date DATE NOT NULL,
    days INTEGER NOT NULL,
    previous_regime VARCHAR,
    run_id INTEGER NOT NULL,
    probability FLOAT,
    p_volatile FLOAT,
    p_switch FLOAT
);

CREATE TABLE store.newest_forecasts AS
SELECT *, NULL::DOUBLE AS expected_close, NULL::VARCHAR AS signal, NULL::TIMESTAMPTZ AS known_at
FROM store.forecasts;

CREATE TABLE regime_summary (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    regime VARCHAR NOT NULL,
    rank TINYINT NOT NULL,
    days INTEGER NOT NULL,
    share DOUBLE NOT NULL,
    spells INTEGER NOT NULL,
    mean_spell_days DOUBLE NOT NULL,
    switches INTEGER NOT NULL,
    switches_per_year DOUBLE,
    same_day_return DOUBLE,
    same_day_volatility DOUBLE,
    next_day_return DOUBLE,
    next_day_volatility DOUBLE,
    next_21_day_volatility DOUBLE
);

CREATE TABLE leaderboard (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    horizon SMALLINT NOT NULL,
    metric VARCHAR NOT NULL,
    verdict VARCHAR NOT NULL,
    value DOUBLE NOT NULL,
    baseline VARCHAR NOT NULL,
    baseline_value DOUBLE NOT NULL,
    p_value DOUBLE,
    n INTEGER NOT NULL
);
