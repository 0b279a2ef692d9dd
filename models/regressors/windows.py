"""Windows of bars as rows of features, and the z-scores that trees are fitted on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.arrays import Floats
from models.bars import Bars
from models.features import log_of_positive

# A later split or dividend rescales every price and moves the last bits of their ratios. That is enough
# to break a tie the other way and grow another tree, so scores are rounded well above it.
_DECIMALS = 6
_NO_SPREAD = 1e-10


def window_features(bars: Bars, window: int, levels: bool = False, others: Sequence[str] = ()) -> Floats:
    """One row for each bar that ends a window: its days oldest first, and each day's series side by side.

    The series are open, high, low, close and volume, and then for each of the `others` its log return, or its
    value if it is no price.

    Parameters
    ----------
    levels
        Keep prices and volume as they are. Otherwise a price is the log of its ratio to the window's last
        close, and a volume is the log of its ratio to the window's geometric mean.

    Returns
    -------
    (T - window + 1, window * (5 + len(others))), NaN where a value is unknown.
    """
    series = [bars.open, bars.high, bars.low, bars.close, bars.volume]
    if not levels:
        series = [log_of_positive(values) for values in series]
    for name in others:
        values = bars.others[name]
        series.append(values if name in bars.series else np.diff(np.log(values), prepend=np.nan))
    windows = sliding_window_view(np.array(series), window, axis=1).transpose(2, 0, 1).copy()
    if not levels:
        windows[:, :4] -= windows[-1, 3].copy()
        windows[:, 4] -= _mean_of_known(windows[:, 4])
    return windows.reshape(window * len(series), -1).T


@dataclass(frozen=True)
class ZScores:
    """The mean and standard deviation of each of K columns over the training rows, each (K,)."""

    mean: Floats
    spread: Floats

    @classmethod
    def fit(cls, values: Floats) -> ZScores:
        """Learn from (n, K) `values`. A column that is unknown or never changes gets a spread of NaN."""
        mean = _mean_of_known(values)
        squares = values - mean
        spread = np.sqrt(_mean_of_known(np.square(squares, out=squares)))
        return cls(mean, np.where(spread > _NO_SPREAD * np.maximum(np.abs(mean), 1), spread, np.nan))

    def score(self, values: Floats) -> Floats:
        """Z-scores of (n, K) `values`, without the columns that have no spread. An unknown value scores 0."""
        varies = ~np.isnan(self.spread)
        scores = values[:, varies]
        scores -= self.mean[varies]
        scores /= self.spread[varies]
        scores[np.isnan(scores)] = 0
        return scores.round(_DECIMALS, out=scores)


def _mean_of_known(values: Floats) -> Floats:
    """Column means that leave out NaNs, and are 0 where there is nothing else."""
    means = values.mean(axis=0)
    # Leaving values out is slow, and most columns need none of it.
    if (has_gaps := np.isnan(means)).any():
        columns = values[:, has_gaps]
        known = ~np.isnan(columns)
        means[has_gaps] = columns.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    return means
