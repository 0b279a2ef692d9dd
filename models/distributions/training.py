"""What `combined` and its priors learn from: each close's features, beside the returns that followed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.bars import Bars
from models.distributions.risk_features import RiskFeatures
from models.distributions.scaled_shape import Outcomes
from models.features import high_low_range

WARM_UP_BARS = 21


def has_range(bars: Bars) -> bool:
    """Whether over 100 of the last 200 days on which the price moved have a high and a low."""
    measured = np.isfinite(high_low_range(bars))
    return bool(measured[measured | (np.abs(bars.returns) > 0)][-200:].sum() > 100)


def without_range(bars: Bars) -> Bars:
    missing = np.full(len(bars), np.nan)
    return replace(bars, open=missing, high=missing, low=missing)


def usable_days(bars: Bars, risk: RiskFeatures, reads_range: bool) -> Bools:
    usable = risk.trading & (np.isfinite(high_low_range(bars)) | (not reads_range))
    return usable & (np.cumsum(usable) > WARM_UP_BARS)


def clipped_returns(bars: Bars) -> Floats:
    """(T - 1,): returns with the rare huge one cut down, so that one crash or bad tick does not set the fit."""
    returns = bars.returns[1:]
    # The 99th percentile. Sorting is several times as fast as `np.quantile`.
    largest = 3 * np.interp(0.99 * (len(returns) - 1), np.arange(len(returns)), np.sort(np.abs(returns)))
    return np.clip(returns, -largest, largest)


def outcomes(
    returns: Floats, risk: RiskFeatures, outside: Floats, usable: Bools, horizons: Sequence[int]
) -> Iterator[Outcomes]:
    """For each horizon, the `usable` closes whose outcome lies within the `returns`, and that outcome."""
    running = np.zeros((3, len(returns) + 1))
    np.cumsum([returns**2, np.abs(returns), returns - returns.mean()], axis=1, out=running[:, 1:])
    for horizon, due in zip(horizons, risk.due, strict=True):
        # Neighbouring outcomes overlap, so a few of them tell as much as all. No step is a whole week.
        step = min(1 + horizon // 3, 4)
        days = np.flatnonzero(usable[:-horizon])[::-step]
        square, absolute, mean = (running.take(days + horizon, axis=1) - running.take(days, axis=1)) / horizon
        sizes = np.array([np.sqrt(square), absolute, mean * np.sqrt(horizon)]) / risk.level[days]
        features = _side_by_side([risk.shared, due, outside], days)
        yield Outcomes(features, risk.long_run[days], risk.drawdown[days], sizes[0], sizes[1], sizes[2], step)


def _side_by_side(parts: Sequence[Floats], days: Ints) -> Floats:
    """``np.hstack(parts)[days]`` in one copy, with each column in one piece, as the regressions read them."""
    ends = np.cumsum([part.shape[1] for part in parts])
    columns = np.empty((ends[-1], len(days)))
    for part, end in zip(parts, ends, strict=True):
        part.T.take(days, axis=1, out=columns[end - part.shape[1] : end], mode="clip")
    return columns.T
