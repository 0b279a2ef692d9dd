"""One horizon's distribution: a skewed shape, stretched by sizes that are log-linear in the features."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats
from models.outputs import QUANTILES

# The share of each quantile's scale that comes from the variance rather than from the absolute size.
# A report that may or may not come tomorrow widens the tails much more than the middle.
TAIL_SHARE = np.array([1.0, 0.3, 0.0, 0.0, 0.0, 0.3, 1.0])
_SHARES, _SHARE_OF_QUANTILE = np.unique(TAIL_SHARE, return_inverse=True)
# At this horizon, half of the variance is the long run's. A regression learns how calm usually goes on, but
# the mean square is set by the rare crash, which comes out of calm too.
LONG_RUN_HORIZON = 63
# A prior counts as this many days against the symbol's own, times the horizon to this power: overlapping
# outcomes repeat one another, and a few spells decide them.
COEFFICIENT_DAYS, COEFFICIENT_GROWTH = 400.0, 1.4
SHAPE_DAYS, SHAPE_GROWTH = 1000.0, 0.85
# In training, a day counts as at most this many times the size that the prior expected.
LARGEST_SURPRISE = 10.0
MAX_STEPS = 50
_OUTWARDS = np.array([0.17, 0.07, 0, 0, 0, 0.03, 0])


def training_levels(horizon: int) -> Floats:
    """The levels at which the shape is read, which lie further out the longer the horizon.

    Training years seldom hold their share of crashes, so a 1% quantile read at 1% is breached too often afterwards.
    """
    levels = np.array([0.007, *QUANTILES[1:]])
    beyond = np.minimum(levels, 1 - levels) / horizon**_OUTWARDS
    return np.where(levels < 0.5, beyond, 1 - beyond)


@dataclass(frozen=True)
class Outcomes:
    """What followed n closes, in units of each close's level times the root of the horizon.

    `features` is (n, K). The others are (n,): two more of `RiskFeatures`, the root mean square and the mean
    absolute daily return, and the whole horizon's return less its mean. Each close stands for `days`.
    """

    features: Floats
    long_run: Floats
    drawdown: Floats
    root_mean_square: Floats
    mean_absolute: Floats
    total: Floats
    days: float = 1


@dataclass(frozen=True)
class ScaledShape:
    """Parameters for one horizon, in the units of `Outcomes`.

    Attributes
    ----------
    variance, absolute : (K,)
        Coefficients of the log mean square, and of the log mean absolute size, of the coming daily returns.
    shape : (7,)
        Each quantile over its scale.
    rebound
        What a `RiskFeatures.drawdown` of 1 adds to the return. One symbol has too few falls to tell it, so it is
        never updated.
    """

    horizon: int
    variance: Floats
    absolute: Floats
    shape: Floats
    rebound: float = 0.0

    def volatility(self, features: Floats, long_run: Floats) -> Floats:
        share = self.horizon / (self.horizon + LONG_RUN_HORIZON)
        return np.sqrt((1 - share) * np.exp(features @ self.variance) + share * long_run)

    def quantiles(self, features: Floats, long_run: Floats) -> Floats:
        """(n, 7), ascending along each row."""
        return np.sort(self.shape * self._scales(features, long_run)[_SHARE_OF_QUANTILE].T, axis=1)

    def updated(self, seen: Outcomes, firmness: Floats | float = 1.0) -> ScaledShape:
        """Take these parameters as the prior, and move them as far as the outcomes justify.

        `firmness` multiplies the days that the prior counts as. If it has a value for each feature, the shape
        takes the first.
        """
        if not len(seen.total):
            return self
        horizon, firmness = self.horizon, np.broadcast_to(firmness, self.variance.shape) / seen.days
        ridge = np.diag(firmness * COEFFICIENT_DAYS * horizon**COEFFICIENT_GROWTH)
        # One wild day lies inside `horizon` outcomes, so the longer it is, the less each may count.
        cap = LARGEST_SURPRISE**2 / horizon ** (2 / 3)
        variance = _fit_log_mean(seen.features, seen.root_mean_square**2, self.variance, ridge, cap)
        absolute = _fit_log_mean(seen.features, seen.mean_absolute, self.absolute, ridge, np.sqrt(cap))
        sized = replace(self, variance=variance, absolute=absolute)
        scales = sized._scales(seen.features, seen.long_run)
        scaled, days = np.sort((seen.total - self.rebound * seen.drawdown) / scales), len(seen.total)
        shape = scaled[_SHARE_OF_QUANTILE, (training_levels(horizon) * days).astype(int)]
        trust = days / (days + firmness[0] * SHAPE_DAYS * horizon**SHAPE_GROWTH)
        return replace(sized, shape=self.shape + trust * (shape - self.shape))

    def _scales(self, features: Floats, long_run: Floats) -> Floats:
        """What the shape is multiplied by, with a row of n for each of `_SHARES`."""
        logs = np.log(self.volatility(features, long_run)), features @ self.absolute
        return np.exp(np.column_stack([_SHARES, 1 - _SHARES]) @ logs)


def _fit_log_mean(features: Floats, sizes: Floats, prior: Floats, ridge: Floats, cap: float) -> Floats:
    """Minimise sum(log m + size / m), with log m linear in the features, plus a `ridge` (K, K) around `prior`.

    For squared returns that loss is QLIKE. It is convex, so damped Newton steps find its one minimum.
    """
    from models.distributions.combined_kernels import weighted_products

    rows = np.ascontiguousarray(features.T)
    coefficients, surprise = prior, np.minimum(sizes * np.exp(-(features @ prior)), cap)
    for _ in range(MAX_STEPS):
        descent = (surprise - 1) @ features - ridge @ (coefficients - prior)
        step = np.linalg.solve(weighted_products(rows, surprise) + ridge, descent)
        change = features @ step
        reach = np.abs(change).max()
        coefficients = coefficients + step / max(1, reach)
        if reach < 0.03:  # the next step would be about the square of this one
            break
        surprise *= np.exp(change / -max(1, reach))
    return coefficients
