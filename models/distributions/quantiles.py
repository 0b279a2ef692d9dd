"""What several forecasters do with outcomes and their quantiles."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats
from models.bars import Bars
from models.outputs import QUANTILES

NORMAL_QUANTILES = np.array([NormalDist().inv_cdf(level) for level in QUANTILES])
_STRETCHES = np.diff(QUANTILES)
# The prior on the size of errors: a Student t of unit variance, which counts as this many outcomes.
_PRIOR_DOF, _PRIOR_OUTCOMES = 5, 10


def chance_of_gain(quantiles: Floats) -> Floats:
    """(n,): the chance of a positive return, read off (n, 7) `quantiles`."""
    low, widths = quantiles[:, :-1], np.diff(quantiles)
    # The share of each stretch between two quantiles that lies at or below 0.
    lost = np.divide(-low, widths, out=(low <= 0).astype(float), where=widths > 0).clip(0, 1)
    return 1 - QUANTILES[0] - (lost * _STRETCHES).sum(axis=1)


def at_least_normal(offsets: Floats, sd: Floats | float) -> Floats:
    """Push (n, 7) quantiles, measured from their median, out as far as a normal's with (n,) `sd`."""
    return np.sign(NORMAL_QUANTILES) * np.maximum(np.abs(offsets), np.outer(sd, np.abs(NORMAL_QUANTILES)))


def symmetric_quantiles(
    errors: Floats, horizon: int, chance: Floats | float = 1.0, levels: ArrayLike = QUANTILES
) -> Floats:
    """Quantiles of an error that is 0, or with this `chance` as large as one of `errors` either way.

    `errors` are of about unit variance, and overlap by `horizon` days. Gives a value a level, or a row for
    each of n chances.
    """
    from scipy.special import stdtrit

    levels = np.array(levels)
    beyond = np.minimum(np.minimum(levels, 1 - levels) / np.asarray(chance)[..., None], 0.5)
    sizes = -stdtrit(_PRIOR_DOF, beyond) * np.sqrt(1 - 2 / _PRIOR_DOF)
    if len(errors):
        trust = len(errors) / (len(errors) + _PRIOR_OUTCOMES * horizon)
        sizes += trust * (np.quantile(np.abs(errors), 1 - 2 * beyond, method="weibull") - sizes)
    return np.where(beyond < 0.5, np.sign(levels - 0.5) * sizes, 0)


def later_returns(bars: Bars, horizon: int) -> Floats:
    """(T - horizon,): the outcome of the forecast made at each close. This looks ahead."""
    return np.log(bars.close[horizon:] / bars.close[:-horizon])
