"""The bars of a batch of symbols, laid end to end. A bar's number is its place in these arrays."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from models.arrays import DAY, Bools, Dates, Floats, Ints
from models.bars import Bars
from models.core.markets import is_tradable
from models.core.quotes import CLOSE, NO_QUOTES
from models.distributions.random_walk import daily_volatility
from models.scores import future_volatility
from tasks.prices.stored import read_bars
from warehouse.tables import Connection

# Enough for the year of returns behind the random walk's volatility.
LOOKBACK = datetime.timedelta(days=730)
_MONTH = np.timedelta64(1, "M")
_NO_INTS, _NO_FLOATS = np.empty(0, int), np.empty(0)


@dataclass(frozen=True)
class Days:
    """Every array has one entry a bar. `symbol` indexes `symbols`; `level` is the cleaned adjusted close.

    `histories` has each symbol's whole history, of which these bars are the last.
    """

    symbols: list[str]
    symbol: Ints
    date: Dates
    level: Floats
    close: Floats
    periods_per_year: Ints
    histories: Sequence[Bars] = ()

    @classmethod
    def read(cls, con: Connection, first_rows: Mapping[str, datetime.date]) -> Days:
        """Of the symbols that have any, the bars from well before the date of the first stored row."""
        symbols, histories, parts = [], [], [(_NO_INTS, NO_QUOTES.dates, _NO_FLOATS, _NO_FLOATS, _NO_INTS)]
        for number, (symbol, quotes, bars) in enumerate(read_bars(con, list(first_rows))):
            own = slice(np.searchsorted(bars.dates, np.datetime64(first_rows[symbol] - LOOKBACK)), None)
            dates, close = bars.dates[own], quotes.values[CLOSE][quotes.usable][own]
            numbers, per_year = (np.full(len(dates), value) for value in (number, bars.periods_per_year))
            parts.append((numbers, dates, bars.close[own], close, per_year))
            symbols.append(symbol)
            histories.append(bars)
        numbers, dates, level, close, per_year = map(np.concatenate, zip(*parts, strict=True))
        return cls(symbols, numbers, dates, level, close, per_year, histories)

    @classmethod
    def of_portfolio(cls, name: str, dates: Dates, periods_per_year: int) -> Days:
        """A portfolio has sessions, and no prices of its own."""
        symbol, no_price = np.zeros(len(dates), int), np.full(len(dates), np.nan)
        return cls([name], symbol, dates, no_price, no_price, symbol + periods_per_year)

    @cached_property
    def in_last_year(self) -> Bools:
        """A year before a leap day is the 28th of February."""
        newest = self.date[[own.stop - 1 for own in self.bars]]
        month = newest.astype("datetime64[M]")
        year_ago = np.minimum(month - 12 * _MONTH + (newest - month), month - 11 * _MONTH - DAY)
        return self.date > year_ago[self.symbol]

    @cached_property
    def tradable(self) -> Bools:
        return np.array([is_tradable(symbol) for symbol in self.symbols], bool)[self.symbol]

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
        return self._by_symbol(lambda returns, _: future_volatility(returns))

    @cached_property
    def walk_volatility(self) -> Floats:
        """The random walk's, for one day."""
        return self._by_symbol(daily_volatility)

    def _by_symbol(self, measure: Callable[[Floats, int], Floats]) -> Floats:
        # A symbol at a time, so that not even rounding depends on the rest of the batch.
        owns = (bars for bars in self.bars if bars.stop > bars.start)
        return np.concatenate([measure(self.returns[own], self.periods_per_year[own.start]) for own in owns])

    def find(self, symbol: Ints, dates: Dates, stand_ins: pa.Table | None = None) -> Ints:
        """The bar on each date, or the one that stands in for it; -1 where there is none."""
        own, wanted = self.date.view(np.int64), dates.view(np.int64)
        if not len(own) or not len(wanted):
            return np.full(len(wanted), -1)
        # A table by symbol and calendar day is many times faster than a search.
        first, last = min(own.min(), wanted.min()), max(own.max(), wanted.max())
        table = np.full((len(self.symbols), last + 1 - first), -1)
        table[self.symbol, own - first] = np.arange(len(own))
        if stand_ins:
            number, target, outcome = (column.to_numpy().astype(np.int64) for column in stand_ins.columns)
            kept = target >= first
            table[number[kept], target[kept] - first] = table[number[kept], outcome[kept] - first]
        return table.take(symbol * table.shape[1] + (wanted - first))
