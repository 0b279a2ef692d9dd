"""The bars of a batch of symbols, laid end to end. A bar's number is its place in these arrays."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from models.arrays import Bools, Dates, Floats, Ints
from models.scores import future_volatility
from warehouse.tables import Connection

# Enough for the year of returns behind the random walk's volatility.
LOOKBACK = datetime.timedelta(days=730)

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

    @cached_property
    def bars(self) -> list[slice]:
        """Where each symbol's bars stand."""
        return [slice(*ends) for ends in pairwise(np.searchsorted(self.symbol, range(len(self.symbols) + 1)))]

    @cached_property
    def returns(self) -> Floats:
        """Log returns; NaN on a symbol's first bar."""
        same_symbol = np.diff(self.symbol, prepend=-1) == 0
        return np.where(same_symbol, np.log(self.level / np.roll(self.level, 1)), np.nan)

    def returns_ahead(self, steps: int) -> Floats:
        """The return of the bar `steps` later; NaN if it has not come."""
        later = np.append(self.returns, np.full(steps, np.nan))[steps:]
        return np.where(np.roll(self.symbol, -steps) == self.symbol, later, np.nan)

    @cached_property
    def future_volatility(self) -> Floats:
        # A symbol at a time, so that not even rounding depends on the rest of the batch.
        return np.concatenate(
            [future_volatility(self.returns[bars]) for bars in self.bars if bars.stop > bars.start]
        )

    def find(self, symbol: Ints, dates: Dates, grace_days: int = 0) -> Ints:
        """The first bar on each date or at most `grace_days` after it; -1 where there is none."""
        own, wanted = self.date.view(np.int64), dates.view(np.int64)
        if not len(own) or not len(wanted):
            return np.full(len(wanted), -1)
        # A table by symbol and calendar day is many times faster than a search.
        first, last = min(own.min() - grace_days, wanted.min()), max(own.max(), wanted.max())
        table = np.full((len(self.symbols), last + 1 - first), -1)
        for days_late in range(grace_days, -1, -1):
            table[self.symbol, own - days_late - first] = np.arange(len(own))
        return table.take(symbol * table.shape[1] + (wanted - first))
