-- Users read the main schema. `store` holds the narrow tables behind its views.
-- Large tables have no primary key, which would double their size: see warehouse/keys.py.
CREATE SCHEMA store;

CREATE TABLE store.meta (key VARCHAR NOT NULL, value VARCHAR NOT NULL);

CREATE TABLE store.pending (symbol VARCHAR NOT NULL, step VARCHAR NOT NULL, since DATE);

CREATE TABLE runs (
    run_id INTEGER NOT NULL,
    command VARCHAR NOT NULL,
    arguments VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    started_at TIMESTAMPTZ NOT NULL,
    finished_at TIMESTAMPTZ,
    symbols INTEGER,
    symbols_failed INTEGER,
    bars_written BIGINT,
    fits BIGINT,
    rows_written BIGINT,
    message VARCHAR
);

CREATE TABLE data_issues (
    symbol VARCHAR NOT NULL,
    date DATE,
    kind VARCHAR NOT NULL,
    message VARCHAR NOT NULL,
    run_id INTEGER NOT NULL
);

-- Prices

CREATE TABLE symbols (
    symbol VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    calendar VARCHAR,
    timezone VARCHAR,
    periods_per_year INTEGER,
    currency VARCHAR,
    tracked BOOLEAN NOT NULL
);

CREATE TABLE prices (
    symbol VARCHAR NOT NULL,
    date DATE NOT NULL,
    open DOUBLE,
    high DOUBLE,
    low DOUBLE,
    close DOUBLE NOT NULL,
    adj_close DOUBLE NOT NULL,
    volume DOUBLE
);

CREATE TABLE corporate_actions (
    symbol VARCHAR NOT NULL,
    date DATE NOT NULL,
    kind VARCHAR NOT NULL,
    value DOUBLE NOT NULL
);

CREATE TABLE price_revisions (
    symbol VARCHAR NOT NULL,
    date DATE NOT NULL,
    kind VARCHAR NOT NULL,
    field VARCHAR NOT NULL,
    old_value DOUBLE,
    new_value DOUBLE,
    run_id INTEGER NOT NULL
);

CREATE TABLE store.calendar_days (
    calendar VARCHAR NOT NULL,
    date DATE NOT NULL,
    is_session BOOLEAN NOT NULL,
    close_at TIMESTAMPTZ NOT NULL,
    next_session DATE NOT NULL
);

CREATE TABLE store.days (
    symbol VARCHAR NOT NULL,
    date DATE NOT NULL,
    previous_date DATE,
    level DOUBLE NOT NULL,
    log_return DOUBLE,
    price_change DOUBLE,
    return_bucket TINYINT
);

-- The record

CREATE TABLE fits (
    fit_id BIGINT NOT NULL,
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    train_start DATE NOT NULL,
    train_end DATE NOT NULL,
    settings_hash VARCHAR NOT NULL,
    regimes VARCHAR[],
    parameters VARCHAR,
    log_likelihood DOUBLE,
    bic DOUBLE,
    converged BOOLEAN
);

CREATE TABLE store.model_settings (
    model VARCHAR NOT NULL,
    settings_hash VARCHAR NOT NULL,
    settings VARCHAR NOT NULL,
    other_symbols VARCHAR[] NOT NULL,
    active BOOLEAN NOT NULL
);

CREATE TABLE store.regimes (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    date DATE NOT NULL,
    regime VARCHAR NOT NULL,
    rank TINYINT NOT NULL,
    probability FLOAT,
    p_volatile FLOAT,
    p_switch FLOAT,
    probabilities FLOAT[],
    transitions FLOAT[],
    fit_id BIGINT NOT NULL,
    trained_through DATE NOT NULL,
    run_id INTEGER NOT NULL,
    origin VARCHAR NOT NULL,
    flagged BOOLEAN NOT NULL
);

CREATE TABLE store.forecasts (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    horizon SMALLINT NOT NULL,
    date DATE NOT NULL,
    target_date DATE NOT NULL,
    expected_return FLOAT NOT NULL,
    p_up FLOAT,
    volatility FLOAT,
    q01 FLOAT,
    q05 FLOAT,
    q25 FLOAT,
    q50 FLOAT,
    q75 FLOAT,
    q95 FLOAT,
    q99 FLOAT,
    fit_id BIGINT NOT NULL,
    trained_through DATE NOT NULL,
    run_id INTEGER NOT NULL,
    origin VARCHAR NOT NULL,
    flagged BOOLEAN NOT NULL
);

CREATE TABLE archived_regimes AS SELECT *, 0 AS replaced_by_run_id FROM store.regimes;
CREATE TABLE archived_forecasts AS SELECT *, 0 AS replaced_by_run_id FROM store.forecasts;

CREATE TABLE store.skips (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    date DATE NOT NULL,
    settings_hash VARCHAR,
    reason VARCHAR NOT NULL
);

-- Rewritten from the newest fit

CREATE TABLE regimes_hindsight (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    date DATE NOT NULL,
    regime VARCHAR NOT NULL,
    rank TINYINT NOT NULL,
    probability FLOAT
);

CREATE TABLE transitions (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    from_state VARCHAR NOT NULL,
    to_state VARCHAR NOT NULL,
    as_of DATE NOT NULL,
    count DOUBLE NOT NULL,
    probability DOUBLE NOT NULL
);

-- Rewritten from the record

CREATE TABLE metrics (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    horizon SMALLINT NOT NULL,
    period VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    value DOUBLE NOT NULL,
    baseline VARCHAR NOT NULL,
    baseline_value DOUBLE,
    n INTEGER NOT NULL
);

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
