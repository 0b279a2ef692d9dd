"""Paying the debts of the step `evaluate`, a batch of symbols at a time."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path

import pyarrow as pa

from models.protocol import Model
from tasks.evaluate.days import Days
from tasks.evaluate.forecasts import FORECASTS, forecast_metrics
from tasks.evaluate.record import Record
from tasks.evaluate.regimes import REGIMES
from tasks.progress import Progress, silent
from warehouse import meta, pending
from warehouse.tables import Connection, append, delete_symbols, transaction

# These bound the memory of a batch.
BATCH_ROWS = 400_000
BATCH_SYMBOLS = 100

_SCORED_TABLES = ("metrics", "store.spans")
_SIZES = """
SELECT symbol, min(date), count(*)
FROM (SELECT symbol, date FROM store.forecasts UNION ALL SELECT symbol, date FROM store.regimes)
WHERE symbol IN ? GROUP BY symbol
"""


def evaluate_pending(con: Connection, models: Mapping[str, Model], progress: Progress = silent) -> None:
    """Rewrite the metrics and summaries of every symbol whose prices, regimes or forecasts have changed."""
    symbols = list(pending.owed(con, "evaluate"))
    if not symbols:
        return
    progress("Scoring", 0, len(symbols))
    with transaction(con):
        _rewrite(con, symbols, "spells", meta.get(con, "headline"))
        _rewrite(con, symbols, "newest_forecasts", meta.get(con, "forecaster"))
    sizes = con.execute(_SIZES, [symbols]).fetchall()
    first_rows = {symbol: first for symbol, first, _ in sizes}
    done = 0
    for batch in _batches(symbols, {symbol: rows for symbol, _, rows in sizes}):
        stored = {symbol: first_rows[symbol] for symbol in batch if symbol in first_rows}
        tables = _score(con, stored, models) if stored else {}
        with transaction(con):
            for table in _SCORED_TABLES:
                delete_symbols(con, table, batch)
            for table, rows in tables.items():
                append(con, table, rows)
            pending.clear(con, batch, "evaluate")
        done += len(batch)
        progress("Scoring", done, len(symbols))


def _rewrite(con: Connection, symbols: Sequence[str], table: str, model: str | None) -> None:
    """Refill a table that follows one model. That is few enough rows to need no batches."""
    query = Path(__file__).with_name(f"{table}.sql").read_text("utf-8")
    delete_symbols(con, f"store.{table}", symbols)
    con.execute(f"INSERT INTO store.{table} BY NAME ({query})", {"symbols": symbols, "model": model})


def _batches(symbols: Sequence[str], sizes: Mapping[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    rows = 0
    for symbol in symbols:
        batch.append(symbol)
        rows += sizes.get(symbol, 0)
        if rows >= BATCH_ROWS or len(batch) == BATCH_SYMBOLS or symbol == symbols[-1]:
            yield batch
            batch, rows = [], 0


def _score(
    con: Connection, first_rows: Mapping[str, date], models: Mapping[str, Model]
) -> dict[str, pa.Table]:
    days = Days.read(con, first_rows)
    forecasts, regimes = Record.read(con, days, FORECASTS), Record.read(con, days, REGIMES)
    return {
        "metrics": pa.concat_tables(forecast_metrics(forecasts)),
        "store.spans": pa.concat_tables([forecasts.spans(), regimes.spans()]),
    }
