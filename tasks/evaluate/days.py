"""The bars of a batch of symbols, laid end to end. A bar's number is its place in these arrays."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Bools, Dates, Floats, Ints
from warehouse.tables import Connection

# Enough for the year of returns behind the random walk's volatility.
LOOKBACK = datetime.timedelta(days=730)
# Wider than any span of dates, so that a symbol and a date make one sortable key.
_SYMBOL_STRIDE = 1 << 24

_QUERY = """
WITH batch AS (
    SELECT unnest($symbols::VARCHAR[]) AS symbol, unnest($starts::DATE[]) AS start,
        unnest(range(len($symbols))) AS number
),
closes AS (SELECT symbol, date, close FROM prices WHERE symbol IN $symbols AND date >= $start)
SELECT number, date, level, close, coalesce(periods_per_year, 252) AS periods_per_year,
    date > max(date) OVER (PARTITION BY number) - INTERVAL 1 YEAR AS in_last_year
FROM store.days JOIN closes USING (symbol, date) JOIN batch USING (symbol) LEFT JOIN symbols USING (symbol)
WHERE symbol IN $symbols AND date >= $start AND date >= start
ORDER BY number, date
"""


@dataclass(frozen=True)
class Days:
    """Every array has one entry a bar. `symbol` indexes `symbols`; `level` is the cleaned adjusted close."""

    symbols: list[str]
    symbol: Ints
    date: Dates
    level: Floats
    close: Floats
    periods_per_year: Ints
    in_last_year: Bools

    @classmethod
    def read(cls, con: Connection, first_rows: Mapping[str, datetime.date]) -> Days:
        """Read each symbol's bars from well before the date of its first stored row."""
        symbols, starts = list(first_rows), [first - LOOKBACK for first in first_rows.values()]
        bars = con.sql(_QUERY, params={"symbols": symbols, "starts": starts, "start": min(starts)})
        return cls(symbols, *(column.to_numpy() for column in bars.to_arrow_table().columns))

    @cached_property
    def year(self) -> Ints:
        return self.date.astype("datetime64[Y]").astype(int) + 1970

    def find(self, symbol: Ints, dates: Dates, grace_days: int = 0) -> Ints:
        """The first bar on each date or at most `grace_days` after it; -1 where there is none."""
        keys = np.append(_key(self.symbol, self.date), np.iinfo(np.int64).max // 2)
        wanted = _key(symbol, dates)
        found = np.searchsorted(keys, wanted)
        return np.where(keys[found] - wanted <= grace_days, found, -1)


def _key(symbol: Ints, dates: Dates) -> Ints:
    return symbol * _SYMBOL_STRIDE + dates.view(np.int64)
