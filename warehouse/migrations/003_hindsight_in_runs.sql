-- Hindsight is rewritten every night, and a row for each run of days costs a tenth of a row for each day.
CREATE TABLE store.hindsight (
    symbol VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    regime VARCHAR NOT NULL,
    rank TINYINT NOT NULL,
    dates DATE[] NOT NULL,
    probabilities FLOAT[]
);

-- Runs of one day, until the next fit replaces them. Longer ones would have to be gathered in memory.
INSERT INTO store.hindsight SELECT symbol, model, regime, rank, [date], [probability] FROM regimes_hindsight;
DROP TABLE regimes_hindsight;
