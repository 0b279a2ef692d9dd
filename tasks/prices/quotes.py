"""Raw prices as arrays, and moving them in and out of the warehouse in bulk."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from models.arrays import Bools, Dates, Floats, Ints
from tasks.prices.series import PRICE_COLUMNS
from warehouse.tables import Connection, append

if TYPE_CHECKING:
    import pandas as pd

OPEN, HIGH, LOW, CLOSE, ADJ_CLOSE, VOLUME = range(len(PRICE_COLUMNS))
# Symbols read or written at once: about 25 MB of prices at twenty years each.
BATCH = 100


@dataclass(frozen=True)
class Quotes:
    """One symbol's raw bars: ascending `dates` (T,), and `values` (6, T) that are NaN where blank."""

    dates: Dates
    values: Floats

    @classmethod
    def from_columns(cls, dates: Dates, columns: Sequence[pd.Series]) -> Quotes:
        """Take the `PRICE_COLUMNS`, leaving out bars with a blank close."""
        values = np.array([column.to_numpy(float, na_value=np.nan) for column in columns])
        values[np.isinf(values)] = np.nan
        return cls(dates.astype("datetime64[D]"), values)[~np.isnan(values[CLOSE] + values[ADJ_CLOSE])]

    def __len__(self) -> int:
        return len(self.dates)

    def __getitem__(self, bars: slice | Bools | Ints) -> Quotes:
        return Quotes(self.dates[bars], self.values[:, bars])

    @property
    def usable(self) -> Bools:
        """The bars that have a log return."""
        return (self.values[CLOSE] > 0) & (self.values[ADJ_CLOSE] > 0)

    def since(self, date: np.datetime64) -> Quotes:
        return self[np.searchsorted(self.dates, date) :]

    def joined(self, other: Quotes) -> Quotes:
        """These bars and `other`'s, which has none of their dates, in order."""
        both = Quotes(np.concatenate([self.dates, other.dates]), np.hstack([self.values, other.values]))
        return both[np.argsort(both.dates, kind="stable")]


NO_QUOTES = Quotes(np.empty(0, "datetime64[D]"), np.empty((len(PRICE_COLUMNS), 0)))


def read_quotes(
    con: Connection, symbols: Sequence[str], since: Sequence[np.datetime64] | None = None
) -> dict[str, Quotes]:
    """The stored bars of the symbols that have any, each from its date in `since` if that is given."""
    if not symbols:
        return {}
    days = [-(10**6)] * len(symbols) if since is None else np.array(since).astype(np.int64).tolist()
    columns = ", ".join(f"coalesce({name}, 'nan') AS {name}" for name in PRICE_COLUMNS)
    rows = con.execute(
        f"""SELECT position, date - DATE '1970-01-01' AS day, {columns}
        FROM prices JOIN (
            SELECT unnest($1::VARCHAR[]) AS symbol, unnest(range(len($1))) AS position,
                DATE '1970-01-01' + unnest($2::INTEGER[]) AS since
        ) USING (symbol)
        WHERE date >= since""",
        [list(symbols), days],
    ).fetchnumpy()
    # The rows come in long sorted runs, which NumPy merges far faster than DuckDB sorts them.
    position, day = np.asarray(rows["position"]), np.asarray(rows["day"])
    order = np.argsort((position << 32) + day, kind="stable")
    values = np.array([np.asarray(rows[name])[order] for name in PRICE_COLUMNS])
    quotes = Quotes(day[order].astype("datetime64[D]"), values)
    edges = pairwise(np.searchsorted(position[order], np.arange(len(symbols) + 1)))
    return {
        symbol: quotes[start:end] for symbol, (start, end) in zip(symbols, edges, strict=True) if end > start
    }


def replace_tails(
    con: Connection, table: str, since: Mapping[str, np.datetime64], rows: Mapping[str, Mapping[str, Any]]
) -> None:
    """Delete each symbol's rows from its date in `since` on, then add `rows`. NaN and NaT become NULL."""
    import pyarrow as pa

    if since:
        con.execute(
            f"""DELETE FROM {table} AS old
            USING (SELECT unnest(?::VARCHAR[]) AS symbol, unnest(?::DATE[]) AS since) AS new
            WHERE old.symbol = new.symbol AND old.date >= new.since""",
            [list(since), [str(date) for date in since.values()]],
        )
    if rows:
        parts = list(rows.values())
        owners = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part["date"]) for part in parts])
        columns = {
            name: pa.array(np.concatenate([part[name] for part in parts]), from_pandas=True)
            for name in parts[0]
        }
        append(
            con, table, pa.table({"symbol": pa.DictionaryArray.from_arrays(owners, list(rows)), **columns})
        )
