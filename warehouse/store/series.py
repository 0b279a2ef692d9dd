"""Series that are not prices. Each value stands with the time at which it became known."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from warehouse.store import fetching, work_queue
from warehouse.tables import Connection, append, column, delete_symbols


class Values(NamedTuple):
    """By date and then by `known_at`, which is in UTC."""

    dates: np.ndarray
    known_at: np.ndarray
    values: np.ndarray

    def at(self, kept: np.ndarray | slice) -> Values:
        return Values(*(own[kept] for own in self))

    def overlaid(self, other: Values) -> Values:
        """These rows and `other`'s, which win where both have one for a date and time."""
        both = Values(*map(np.concatenate, zip(other, self, strict=True)))
        keys = np.column_stack([both.dates.astype(np.int64), both.known_at.astype(np.int64)])
        return both.at(np.unique(keys, axis=0, return_index=True)[1])


def read(con: Connection, symbol: str) -> Values:
    rows = con.execute(
        "SELECT date, epoch(known_at)::BIGINT AS known_at, value FROM series WHERE symbol = ? ORDER BY ALL",
        [symbol],
    ).fetchnumpy()
    dates, known_at, values = map(np.asarray, rows.values())
    return Values(dates.astype("datetime64[D]"), known_at.astype("datetime64[s]"), values)


def add(con: Connection, symbols: Sequence[str], source: str) -> list[str]:
    """Make these symbols, which have no prices, series from `source`. Gives those that this changed."""
    query = "SELECT symbol FROM symbols WHERE kind = 'series' AND source = ?"
    changed = sorted(set(symbols) - set(column(con, query, [source])))
    for table in ("symbols", "data_issues"):
        delete_symbols(con, table, changed)
    con.execute(
        "INSERT INTO symbols (symbol, source, tracked, kind) SELECT unnest(?::VARCHAR[]), ?, false, 'series'",
        [changed, source],
    )
    fetching.forget(con, changed)
    work_queue.rows_changed(con, changed)
    return changed


def replace(con: Connection, symbol: str, new: Values) -> None:
    """Make these the series' values."""
    import pyarrow as pa

    delete_symbols(con, "series", [symbol])
    known_at = pa.array(new.known_at.astype("datetime64[s]"), pa.timestamp("s", "UTC"))
    columns = {"date": new.dates, "known_at": known_at, "value": new.values}
    append(con, "series", pa.table({"symbol": pa.repeat(symbol, len(new.dates)), **columns}))
    work_queue.add(con, [symbol], "publish")


def among(con: Connection, symbols: Sequence[str]) -> list[str]:
    """Those of the symbols that are series."""
    query = "SELECT symbol FROM symbols WHERE kind = 'series' AND symbol IN ? ORDER BY symbol"
    return column(con, query, [list(symbols)])


def fetched(con: Connection) -> list[str]:
    """The series that runs fetch. None counts as tracked, since none is modelled."""
    return column(
        con, "SELECT symbol FROM symbols WHERE kind = 'series' AND source <> 'file' ORDER BY symbol"
    )
