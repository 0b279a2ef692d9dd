"""How steady and how telling each model's regimes are, walking forward over real stocks.

python -m benchmarks.regime_quality PRICES_FILE
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.prices import stock_bars
from models.arrays import Floats
from models.bars import Bars
from models.features import daily_range, exponential_average
from models.protocol import Fit, Model, Refit, Regimes, Rows
from models.regimes.hmm import Hmm
from models.regimes.jump import Jump
from models.regimes.nhmm import GmmNhmm, Nhmm
from models.regimes.plain_hmm import PlainHmm
from models.walk import walk_forward

MODELS = {
    "hmm": Hmm(horizons=()),
    "jump": Jump(),
    "nhmm": Nhmm(horizons=()),
    "gmm_nhmm": GmmNhmm(horizons=()),
    "plain_hmm": PlainHmm(),
}


def averaged_range(bars: Bars) -> Floats:
    return exponential_average(daily_range(bars), 5)


class Thresholds(Fit):
    def __init__(self, leave: float, enter: float) -> None:
        self.leave, self.enter = leave, enter

    def predict(self, bars: Bars, start: int) -> Rows:
        level = averaged_range(bars)
        crossed = pd.Series(np.select([level > self.enter, level < self.leave], [1, 0], np.nan))
        return Rows(Regimes(crossed.ffill().fillna(0).to_numpy(np.int64)[start:]))


class TwoThresholdRule(Model):
    """Volatile from when the averaged range passes its trailing 88th percentile until it is under the 62nd."""

    def fit(self, bars: Bars) -> Fit:
        return Thresholds(*np.nanpercentile(averaged_range(bars), [62, 88]))


def quality(model: Model, bars: Bars, since: str, refit: Refit) -> tuple[float, float, float]:
    """Changes a year, the share of volatile days, and the next 21 days' volatility after them against calm."""
    walked = list(walk_forward(model, bars, since, refit))
    days = np.concatenate([days for days, _ in walked])
    volatile = np.concatenate([rows.regimes.rank for _, rows in walked if rows.regimes]) > 0
    ahead = pd.Series(bars.returns).rolling(21).std().shift(-21).iloc[days]
    changes = np.count_nonzero(np.diff(volatile)) * bars.periods_per_year / len(days)
    return changes, volatile.mean(), ahead[volatile].mean() / ahead[~volatile].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices", help="Parquet file with the columns of the prices table")
    parser.add_argument("--half", choices=["tuning", "held-out", "all"], default="held-out")
    parser.add_argument("--since", default="2015")
    parser.add_argument("--nightly", type=int, default=12, help="stocks on which to refit hmm every day")
    arguments = parser.parse_args()
    stocks = list(stock_bars(arguments.prices, arguments.half).values())

    def report(name: str, model: Model, refit: Refit, sample: list[Bars]) -> None:
        changes, share, ratio = np.nanmedian(
            [quality(model, bars, arguments.since, refit) for bars in sample], 0
        )
        print(f"| {name} | {refit} | {len(sample)} | {changes:.1f} | {share:.0%} | {ratio:.2f} |", flush=True)

    print("| Model | Refit | Stocks | Changes a year | Volatile days | Next 21 days, volatile / calm |")
    print("|---|---|---|---|---|---|")
    for name, model in MODELS.items():
        report(f"`{name}`", model, "quarterly", stocks)
    report("two-threshold rule", TwoThresholdRule(), "quarterly", stocks)
    if sample := stocks[: arguments.nightly]:
        report("`hmm`", MODELS["hmm"], "quarterly", sample)
        report("`hmm`", MODELS["hmm"], "daily", sample)


if __name__ == "__main__":
    main()
