"""One symbol's daily bars, as every model reads them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from models.arrays import Dates, Floats

if TYPE_CHECKING:
    import pandas as pd

_SERIES = ("dates", "open", "high", "low", "close", "volume", "basis")


@dataclass(frozen=True)
class Bars:
    """Daily bars in date order, adjusted for splits and dividends. Every array has shape (T,).

    Attributes
    ----------
    dates
        ``datetime64[D]``, in the exchange's own time zone.
    close
        Always finite and positive. A later split or dividend rescales the whole history, so only ratios
        of prices are free of look-ahead.
    open, high, low, volume
        NaN where the source has none or the value is impossible.
    basis
        Multiplies an adjusted price into the price that was quoted on that day.
    others
        Another symbol's latest adjusted close as known at each of these closes; NaN before its first.
    """

    dates: Dates
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    volume: Floats
    basis: Floats
    periods_per_year: int = 252
    others: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def from_frame(cls, prices: pd.DataFrame, periods_per_year: int = 252) -> Bars:
        """Take a frame with the columns of the ``prices`` table; only ``date`` and ``close`` are needed."""

        def column(name: str) -> Floats:
            if name not in prices:
                return np.full(len(prices), np.nan)
            return prices[name].to_numpy(dtype=float, na_value=np.nan)

        close = prices["close"].to_numpy(dtype=float)
        adjusted = column("adj_close") if "adj_close" in prices else close
        dates = prices["date"].to_numpy().astype("datetime64[D]")
        if not (np.diff(dates) > np.timedelta64(0)).all():
            raise ValueError("prices must hold one symbol, sorted by date, with one row a date")
        if not ((close > 0) & (adjusted > 0)).all():
            raise ValueError("prices must have a positive close and adj_close on every row")
        scale = adjusted / close
        return cls(
            dates=dates,
            open=column("open") * scale,
            high=column("high") * scale,
            low=column("low") * scale,
            close=adjusted,
            volume=column("volume"),
            basis=1 / scale,
            periods_per_year=periods_per_year,
        )

    def __len__(self) -> int:
        return len(self.dates)

    def __getitem__(self, days: slice) -> Bars:
        return Bars(
            **{name: getattr(self, name)[days] for name in _SERIES},
            periods_per_year=self.periods_per_year,
            others={symbol: close[days] for symbol, close in self.others.items()},
        )

    @cached_property
    def returns(self) -> Floats:
        """Log returns as fractions; NaN on the first bar."""
        return np.concatenate(([np.nan], np.log(self.close[1:] / self.close[:-1])))
