"""The nightly as the usual libraries would do it: fits only, with no storage, scores or scheduler."""

import logging
import time
import warnings
from collections.abc import Sequence
from functools import partial

import loky
import numpy as np
import pandas as pd
from hmmlearn.hmm import GMMHMM, GaussianHMM
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.preprocessing import StandardScaler

from models import ExtraTrees, GradientBoosting, RandomForest

RETURNS, WINDOWS, STARTS = 2520, 1260, 5


def their_ensembles() -> list[BaseEstimator]:
    kinds = RandomForestRegressor, GradientBoostingRegressor, ExtraTreesRegressor
    return [kind(random_state=0) for kind in kinds]


def our_ensembles() -> list[BaseEstimator]:
    """scikit-learn's own classes, with our settings."""
    ours = RandomForest(), GradientBoosting(), ExtraTrees()
    return [
        plain.set_params(**model.estimator().get_params())
        for plain, model in zip(their_ensembles(), ours, strict=True)
    ]


def fit_one(prices: pd.DataFrame, ensembles: Sequence[BaseEstimator]) -> None:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    returns = 100 * np.diff(np.log(prices["adj_close"].to_numpy()))[-RETURNS:, None]
    for seed in range(STARTS):
        GaussianHMM(2, n_iter=100, random_state=seed).fit(returns).predict_proba(returns)
        GMMHMM(2, 2, n_iter=100, random_state=seed).fit(returns).predict_proba(returns)
    bars = prices[["open", "high", "low", "close", "volume"]].to_numpy(dtype=float)[-WINDOWS - 7 :]
    windows = StandardScaler().fit_transform(sliding_window_view(bars, (7, 5)).reshape(-1, 35))
    for ensemble in ensembles:
        ensemble.fit(windows[:-1], bars[7:, 3]).predict(windows[-1:])


def seconds_a_symbol(symbols: Sequence[pd.DataFrame], ensembles: Sequence[BaseEstimator]) -> float:
    """Wall time with all workers busy, not counting their start."""
    workers, fit = loky.cpu_count(), partial(fit_one, ensembles=ensembles)
    with loky.ProcessPoolExecutor(workers, env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}) as pool:
        list(pool.map(fit, symbols[:workers]))
        started = time.perf_counter()
        list(pool.map(fit, symbols))
        return (time.perf_counter() - started) / len(symbols)
