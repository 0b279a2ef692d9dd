"""What the volatility regimes observe: the day's return and the log of its high-low range."""

import numpy as np

from models.arrays import Floats
from models.bars import Bars
from models.features import high_low_range
from models.protocol import UnsuitableData

RETURN, LOG_RANGE = 0, 1
MIN_DAYS = 60


def observations(bars: Bars, columns: int) -> Floats:
    """The return and, with two `columns`, the log range: (T, columns), NaN where missing.

    A halt says nothing about volatility, so from its second unmoved bar the return counts as missing.
    """
    day_range = high_low_range(bars)
    unmoved = (bars.returns == 0) & np.isnan(day_range)
    halted = unmoved & np.concatenate(([False], unmoved[:-1]))
    returns = np.where(halted, np.nan, bars.returns)
    return np.array([returns, np.log(day_range)] if columns > LOG_RANGE else [returns]).T


def training_observations(bars: Bars, use_range: bool) -> Floats:
    """`observations` to learn from, with the range only if it is wanted and enough bars have one."""
    observed = observations(bars, 2 if use_range else 1)
    returns, *log_range = (column[np.isfinite(column)] for column in observed.T)
    if np.count_nonzero(returns) < MIN_DAYS or np.ptp(returns) < 1e-9:
        raise UnsuitableData(f"the daily return varied on fewer than {MIN_DAYS} training days")
    # A range that never varies was made up from the close.
    has_range = use_range and len(log_range[0]) >= MIN_DAYS and np.std(log_range[0]) > 0.01
    return observed if has_range else observed[:, :LOG_RANGE]
