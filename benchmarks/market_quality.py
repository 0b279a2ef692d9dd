"""How steady and how telling the regime of an equal-weight market is, walking forward over real stocks.

python -m benchmarks.market_quality PRICES_FILE
"""

import argparse
from collections.abc import Mapping

import numpy as np
import pandas as pd

from benchmarks.prices import stock_bars
from models import PortfolioHmm, PortfolioRegimes
from models.bars import Bars
from models.core.aligning import Holdings, align
from models.core.calendars import NEW_YORK, build_calendar, periods_per_year
from models.core.history import History
from models.panel import Panel
from models.walk import segments_between

MONTH = 21


def market_of(stocks: Mapping[str, Bars]) -> Panel:
    dates = np.unique(np.concatenate([bars.dates for bars in stocks.values()]))
    calendar = build_calendar(NEW_YORK, dates[0], dates[-1])
    holdings = Holdings(dates[:1], list(stocks), np.full((1, len(stocks)), 1 / len(stocks)))
    members = ((symbol, History(bars, calendar)) for symbol, bars in stocks.items())
    return align(members, holdings, calendar, dates, periods_per_year(NEW_YORK)).data


def labels(model: PortfolioHmm, panel: Panel, since: str, until: str) -> pd.Series:
    """Whether each day was volatile, by position."""
    found = []
    for segment in segments_between(panel, np.datetime64(since), np.datetime64(until), model.refit):
        [rows] = segment.run(model, panel)[1].more
        assert isinstance(rows, PortfolioRegimes)
        found.append(pd.Series(rows.rank > 0, segment.days))
    return pd.concat(found)


def next_month(panel: Panel, day: int) -> tuple[float, float]:
    """The equal-weight return's volatility, and the mean correlation of all pairs."""
    returns = panel.returns[day + 1 : day + 1 + MONTH]
    moving = returns[:, returns.std(axis=0) > 0]
    pairs = np.corrcoef(moving.T)[np.triu_indices(moving.shape[1], 1)]
    return float(np.nanmean(returns, axis=1).std()), float(pairs.mean())


def quality(model: PortfolioHmm, panel: Panel, since: str, until: str) -> list[str]:
    volatile = labels(model, panel, since, until)
    scored = volatile[volatile.index < len(panel) - MONTH]
    ahead = np.array([next_month(panel, day) for day in scored.index])
    after_volatile, after_calm = ahead[scored].mean(axis=0), ahead[~scored].mean(axis=0)
    turns = volatile.index[1:][np.diff(volatile.astype(int)) > 0]
    in_2020 = [str(day) for day in panel.dates[turns] if str(day).startswith("2020")]
    return [
        f"{np.count_nonzero(np.diff(volatile)) * panel.periods_per_year / len(volatile):.1f}",
        f"{volatile.mean():.0%}",
        f"{after_volatile[0] / after_calm[0]:.2f}",
        f"{after_volatile[1] - after_calm[1]:+.3f}",
        in_2020[0] if in_2020 else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices", help="Parquet file with the columns of the prices table")
    parser.add_argument("--half", choices=["tuning", "held-out", "all"], default="held-out")
    parser.add_argument("--since", default="2015")
    parser.add_argument("--until", default="2100")
    parser.add_argument("--refit", default="quarterly")
    arguments = parser.parse_args()
    stocks = list(stock_bars(arguments.prices, arguments.half).items())
    model = PortfolioHmm(members_model=None, refit=arguments.refit)

    print("| Stocks | Changes a year | Volatile days | Volatility | Correlation | Turned in 2020 |")
    print("|--:|--:|--:|--:|--:|---|")
    for every, first in ((1, 0), (2, 0), (2, 1), (5, 0), (5, 1)):
        some = dict(stocks[first::every])
        row = quality(model, market_of(some), arguments.since, arguments.until)
        print(f"| {len(some)} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
