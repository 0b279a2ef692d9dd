"""Real prices for the benchmarks."""

import re
from pathlib import Path

import pandas as pd

from models.bars import Bars

# Funds and rates whose symbols look like a company's.
NOT_STOCKS = {"DTB3", "EFA", "GLD", "HYG", "IEF", "IWM", "QQQ", "SPY", "TLT", "USO", "XLE", "XLF"}


def stock_prices(path: Path | str) -> dict[str, pd.DataFrame]:
    """The US stocks of a Parquet file with the columns of the `prices` table, in alphabetical order."""
    prices = pd.read_parquet(path).dropna(subset=["close", "adj_close"])
    prices["date"] = pd.to_datetime(prices["date"])
    return {
        symbol: frame.sort_values("date").reset_index(drop=True)
        for symbol, frame in prices[(prices.close > 0) & (prices.adj_close > 0)].groupby("symbol")
        if re.fullmatch(r"[A-Z]+(-[A-Z])?", symbol) and symbol not in NOT_STOCKS
    }


def stock_bars(path: Path | str, half: str = "all") -> dict[str, Bars]:
    """Defaults are chosen on the `tuning` half of the stocks and reported on the `held-out` half."""
    stocks = list(stock_prices(path).items())
    chosen = {"all": stocks, "tuning": stocks[::2], "held-out": stocks[1::2]}[half]
    return {symbol: Bars.from_frame(frame) for symbol, frame in chosen}
