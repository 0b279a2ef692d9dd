"""Time to fit the array trees, beside scikit-learn's tree and forest at the same leaf size.

Run as ``python -m benchmarks.tree_speed PRICES_FILE``. scikit-learn gets the size as `min_samples_leaf`. Its
trees are then smaller than ours, whose leaves hold at most that many rows, so the comparison favours it.
"""

import sys
import time
from timeit import repeat

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from benchmarks.prices import stock_bars
from models.arrays import Floats
from models.regressors.windows import ZScores, window_features
from models.trees.estimators import BaggedTreesRegressor, CorrelationTreeRegressor, RandomTreeRegressor

SHAPES = [(321, 8), (1260, 34), (5000, 34)]
LEAF_SIZES = [1, 5, 50]
BAGS = 20


def fit_ms(estimator: BaseEstimator, X: Floats, y: Floats, runs: int) -> float:
    return 1000 * min(repeat(lambda: estimator.fit(X, y), timer=time.process_time, number=1, repeat=runs))


def main(path: str) -> None:
    bars = max(stock_bars(path).values(), key=len)
    features = window_features(bars, 7)[:-1]
    scores = ZScores.fit(features).score(features)
    print(
        "| Rows x factors | Leaf size | scikit-learn tree | Correlation tree | Random tree "
        f"| scikit-learn forest of {BAGS} | Bagged correlation trees | Bagged random trees |"
    )
    print("|---" * 8 + "|")
    for rows, factors in SHAPES:
        X = np.ascontiguousarray(scores[-rows:, :factors])
        y = bars.returns[-len(X) :]
        for leaf_size in LEAF_SIZES:
            trees = [CorrelationTreeRegressor(leaf_size), RandomTreeRegressor(leaf_size, random_state=0)]
            bagged = [BaggedTreesRegressor(tree, BAGS, random_state=0) for tree in trees]
            cells = [f"{len(X):,} x {factors}", str(leaf_size)]
            for theirs, ours, runs in [
                (DecisionTreeRegressor(min_samples_leaf=leaf_size, random_state=0), trees, 9),
                (RandomForestRegressor(BAGS, min_samples_leaf=leaf_size, random_state=0), bagged, 3),
            ]:
                their_ms, *our_ms = (fit_ms(estimator, X, y, runs) for estimator in (theirs, *ours))
                cells += [f"{their_ms:.1f} ms", *(f"{ms:.2f} ms ({their_ms / ms:.0f}x)" for ms in our_ms)]
            print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
