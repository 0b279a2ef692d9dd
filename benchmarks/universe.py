"""Large universes, made by resampling real prices."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.prices import stock_prices

DAYS = 20 * 252
_BLOCK = 126
_PRICES = ["open", "high", "low", "close"]


def resampled(path: Path, count: int) -> Iterator[pd.DataFrame]:
    """Twenty years a symbol: half-year blocks of one real stock's bars, drawn at random and chained."""
    stocks = [frame for frame in stock_prices(path).values() if len(frame) > DAYS]
    dates = stocks[0]["date"].to_numpy()[-DAYS:]
    for number in range(count):
        real = stocks[number % len(stocks)]
        starts = np.random.default_rng(number).integers(1, len(real) - _BLOCK, DAYS // _BLOCK)
        days = (starts[:, None] + np.arange(_BLOCK)).ravel()
        adjusted = real["adj_close"].to_numpy()
        close = np.cumprod(adjusted[days] / adjusted[days - 1])
        shape = real[_PRICES].to_numpy()[days] / real["close"].to_numpy()[days, None]
        bars = pd.DataFrame((shape * (10 * close / close.min())[:, None]).round(6), columns=_PRICES)
        bars.insert(0, "date", dates)
        yield bars.assign(
            adj_close=bars["close"], volume=real["volume"].to_numpy()[days], symbol=f"S{number:04}"
        )
