"""What covariates, such as ^VIX, say beyond a symbol's own features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.bars import Bars
from models.features import exponential_average, filled
from models.regimes.covariates import covariate_values

# A covariate that is known on fewer training days than this is left out.
MIN_DAYS = 100
# In standard deviations. A series can move far from all that training saw.
_FURTHEST = 4.0
_RECENT_HALF_LIFE = 10
# On all but the intercept. A slow feature that hardly moved in training would otherwise be followed far out.
_RIDGE = 10.0


@dataclass(frozen=True)
class OutsideFeatures:
    """Two for each covariate: its value, and its rise above its last few weeks.

    Each is only the part that the own features do not explain, so that their prior still holds beside it.

    Attributes
    ----------
    explained : (K, 2 P)
        The coefficients on the own features.
    scales : (2 P,)
        These give what is left a variance of 1, and are 0 where nothing is.
    """

    names: tuple[str, ...]
    explained: Floats
    scales: Floats

    @classmethod
    def learn(cls, names: tuple[str, ...], bars: Bars, own: Floats) -> OutsideFeatures:
        values = _values(bars, names)
        explained, scales = np.zeros((own.shape[1], values.shape[1])), np.zeros(values.shape[1])
        ridge = np.diag(_RIDGE * (np.arange(own.shape[1]) > 0))
        for at, column in enumerate(values.T):
            known = np.isfinite(column)
            if known.sum() >= MIN_DAYS:
                x, y = own[known], column[known]
                explained[:, at] = np.linalg.solve(x.T @ x + ridge, x.T @ y)
                spread = np.std(y - x @ explained[:, at])
                # Anything smaller is rounding, as in a rate that has not changed.
                scales[at] = 1 / spread if spread > 1e-9 * (1 + np.abs(y).max()) else 0
        return cls(names, explained, scales)

    def of(self, bars: Bars, own: Floats) -> Floats:
        """(n, 2 P) for the last n bars, whose `own` features are given; 0 where a covariate is unknown."""
        left = (_values(bars, self.names)[-len(own) :] - own @ self.explained) * self.scales
        return np.clip(filled(left), -_FURTHEST, _FURTHEST)


def _values(bars: Bars, names: tuple[str, ...]) -> Floats:
    if not names:
        return np.empty((len(bars), 0))
    values = covariate_values(bars, names)
    return np.hstack([values, values - exponential_average(values, _RECENT_HALF_LIFE)])
