"""Walk-forward quality of the distribution forecasts, from 2018, against GJR-GARCH-t.

python -m benchmarks.forecast_quality PRICES_FILE [--half tuning|held-out|all]
"""

import argparse
from collections.abc import Mapping

import numpy as np
import pandas as pd

from benchmarks.prices import stock_bars
from models.bars import Bars
from models.distributions.combined import Combined
from models.distributions.garch import Garch
from models.distributions.random_walk import RandomWalk
from models.protocol import Model
from models.scores.distribution import distribution_losses
from models.walk import walk_forward


def quality(model: Model, symbols: Mapping[str, Bars], since: str = "2018-01-01") -> pd.DataFrame:
    """The mean of each loss, by horizon and symbol, over the forecasts whose outcome is known."""
    means = {}
    for symbol, bars in symbols.items():
        periods, rows = zip(*walk_forward(model, bars, since), strict=True)
        days = np.concatenate(periods)
        for parts in zip(*(period.forecasts for period in rows), strict=True):
            horizon = parts[0].horizon
            losses = distribution_losses(
                np.log(bars.close[days[:-horizon] + horizon] / bars.close[days[:-horizon]]),
                quantiles=np.concatenate([part.quantiles for part in parts])[:-horizon],
                volatility=np.concatenate([part.volatility for part in parts])[:-horizon],
            )
            means[horizon, symbol] = {name: loss.mean() for name, loss in losses.items()}
    return pd.DataFrame.from_dict(means, orient="index").rename_axis(["horizon", "symbol"]).sort_index()


def closes_only(bars: Bars) -> Bars:
    return Bars.from_frame(pd.DataFrame({"date": bars.dates, "close": bars.close}), bars.periods_per_year)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices_file")
    parser.add_argument("--half", choices=["tuning", "held-out", "all"], default="held-out")
    arguments = parser.parse_args()
    stocks = stock_bars(arguments.prices_file, arguments.half)
    garch = quality(Garch(), stocks)
    results = {
        "combined": quality(Combined(), stocks),
        "combined, closes only": quality(Combined(), {name: closes_only(b) for name, b in stocks.items()}),
        "garch": garch,
        "random_walk": quality(RandomWalk(), stocks),
    }
    print(f"{len(stocks)} stocks ({arguments.half}), refitted quarterly on ten years.\n")
    print(
        "| Model | Days | Pinball below garch's | Median pinball ratio | Median QLIKE less garch's "
        "| 1% breached | 90% covered |\n|---|---|---|---|---|---|---|"
    )
    for horizon in garch.index.unique("horizon"):
        for name, result in results.items():
            ours, theirs = result.loc[horizon], garch.loc[horizon]
            print(
                f"| {name} | {horizon} | {(ours.pinball < theirs.pinball).sum()} of {len(ours)} "
                f"| {(ours.pinball / theirs.pinball).median():.3f} "
                f"| {(ours.qlike - theirs.qlike).median():+.3f} "
                f"| {ours.breach_01.mean():.2%} | {ours.coverage_90.mean():.1%} |"
            )


if __name__ == "__main__":
    main()
