"""Next-day error of the regressors against the random walk, and what the small ensembles save.

Run as ``python -m benchmarks.regressor_quality PRICES_FILE [STOCKS]``. Each model walks forward from 2018
over the held-out half of the stocks. scikit-learn's default ensembles are slow, so they get STOCKS of those,
evenly spaced (5 unless given).
"""

import sys
import time
from collections.abc import Sequence

import numpy as np
from sklearn.base import BaseEstimator

from benchmarks.prices import stock_bars
from models.bars import Bars
from models.regressors.array_trees import BaggedTrees, DecisionTree
from models.regressors.ensembles import ExtraTrees, GradientBoosting, RandomForest
from models.regressors.window_model import WindowModel
from models.walk import walk_forward

SINCE = "2018-01-01"
ENSEMBLES = {
    "random_forest": RandomForest(),
    "gradient_boosting": GradientBoosting(),
    "extra_trees": ExtraTrees(),
}
ARRAY_TREES = {"decision_tree": DecisionTree(), "bagged_trees": BaggedTrees()}


class LibraryDefaults(WindowModel):
    """scikit-learn's own class behind `ours`, on the same windows, with its own settings."""

    ours: WindowModel

    def estimator(self) -> BaseEstimator:
        kinds = type(self.ours.estimator()).__mro__
        plain = next(kind for kind in kinds if kind.__module__.startswith("sklearn"))
        return plain(random_state=self.random_state)


def replay(model: WindowModel, stocks: Sequence[Bars]) -> tuple[list[float], float]:
    """Each stock's RMSE over the random walk's, and the median CPU milliseconds of a fit and its rows."""
    ratios, seconds = [], []
    for bars in stocks:
        started = time.process_time()
        days, rows = zip(*walk_forward(model, bars[:-1], SINCE), strict=True)
        seconds.append((time.process_time() - started) / len(rows))
        actual = bars.returns[np.concatenate(days) + 1]
        expected = np.concatenate([period.forecasts[0].expected_return for period in rows])
        ratios.append(float(np.linalg.norm(actual - expected) / np.linalg.norm(actual)))
    return ratios, 1000 * float(np.median(seconds))


def main(path: str, sample_size: str = "5") -> None:
    stocks = [
        bars
        for bars in stock_bars(path, "held-out").values()
        if len(bars) > bars.periods_per_year and bars.dates[-2] >= np.datetime64(SINCE)
    ]
    print(f"| Model, {len(stocks)} stocks | Median RMSE / random walk's | Lowest | Highest | ms a fit |")
    print("|---" * 5 + "|")
    for name, model in (ENSEMBLES | ARRAY_TREES).items():
        ratios, ms = replay(model, stocks)
        print(f"| `{name}` | {np.median(ratios):.4f} | {min(ratios):.4f} | {max(ratios):.4f} | {ms:.1f} |")

    sample = [stocks[i] for i in np.unique(np.linspace(0, len(stocks) - 1, int(sample_size)).astype(int))]
    print(
        f"\n| Model, {len(sample)} stocks | Our RMSE / random walk's | scikit-learn's defaults' "
        "| Stocks where ours is lower | Our ms a fit | Theirs |"
    )
    print("|---" * 6 + "|")
    for name, model in ENSEMBLES.items():
        (ours, our_ms), (theirs, their_ms) = (
            replay(model, sample),
            replay(LibraryDefaults(ours=model), sample),
        )
        print(
            f"| `{name}` | {np.median(ours):.4f} | {np.median(theirs):.4f} | {np.less(ours, theirs).sum()} "
            f"| {our_ms:.0f} | {their_ms:.0f} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
