"""Prices whose regimes are known."""

import numpy as np
import pandas as pd

from models.bars import Bars


def switching_bars(states, sds=(0.007, 0.021), seed=0):
    """A random walk of 26 steps a day, at the daily volatility of each day's state."""
    steps = np.random.default_rng(seed).standard_normal((len(states), 26)) / np.sqrt(26)
    prices = 100 * np.exp(np.cumsum(steps * np.take(sds, states)[:, None]).reshape(steps.shape))
    frame = {
        "date": pd.bdate_range("2010-01-01", periods=len(states)),
        "open": prices[:, 0],
        "high": prices.max(axis=1),
        "low": prices.min(axis=1),
        "close": prices[:, -1],
    }
    return Bars.from_frame(pd.DataFrame(frame))


def spells(calm, volatile, repeats):
    return np.tile(np.repeat([0, 1], [calm, volatile]), repeats)
