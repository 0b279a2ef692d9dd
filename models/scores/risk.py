"""Scores and tests of value at risk and expected shortfall. Both are returns, negative for a loss."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, chdtrc, gammaincc, rel_entr

from models.arrays import Floats, Ints
from models.scores.losses import breach, fz0, shortfall_size
from models.scores.samples import Samples, Scores, aligned, ratio
from models.scores.significance import breach_likelihood_ratio, check_level, horizons, if_powerful

BASEL_DAYS, BASEL_LEVEL = 250, 0.01
# The yellow and the red zone begin where a right model has at most that many breaches with these chances.
_ZONES_BEGIN = (0.95, 0.9999)


def fz0_loss(actual: ArrayLike, var: ArrayLike, es: ArrayLike, level: float = 0.025) -> Floats:
    """Each day's loss of a value at risk and an expected shortfall together. The true pair has the lowest mean.

    Parameters
    ----------
    actual : array-like of shape (N,)
        The returns that came.
    var, es : array-like of shape (N,)
        The forecast quantile, and the forecast mean below it.
    level : float, default 0.025
        The quantile's level.

    Returns
    -------
    ndarray of shape (N,)
        NaN where `es` is not negative. The difference between two forecasts' losses has no unit.

    References
    ----------
    .. [1] Patton, A. J., Ziegel, J. F. and Chen, R. (2019). "Dynamic semiparametric models for expected
       shortfall (and value-at-risk)". Journal of Econometrics.

    Examples
    --------
    >>> from models.scores import fz0_loss
    >>> fz0_loss([0.01, -0.03], var=[-0.02, -0.02], es=[-0.025, -0.025]).round(2).tolist()
    [-3.89, 12.11]
    """
    check_level(level)
    _, (actual, var, es) = aligned(None, actual=actual, var=var, es=es)
    return fz0(actual, var, es, level)


def christoffersen(breached: ArrayLike, level: float, samples: Samples | None = None) -> Scores:
    """Test whether the breaches of a next-day quantile come in clusters.

    Breaches of a longer horizon overlap and so cluster anyway: do not pass those.

    Parameters
    ----------
    breached : array-like of bool, of shape (N,)
        Whether each day's return fell below the quantile.
    level : float
        The rate that is expected, such as 0.01.
    samples : Samples, optional
        Cuts the rows into G samples. Each result is then an array of shape (G,).

    Returns
    -------
    dict of str to float
        Two p-values: `independence`, for a breach being as likely after a breach as after any other day, and
        `conditional_coverage`, for that and `kupiec` together. NaN if no two days are consecutive.

    References
    ----------
    .. [1] Christoffersen, P. F. (1998). "Evaluating interval forecasts". International Economic Review.

    Examples
    --------
    >>> from models.scores import christoffersen
    >>> christoffersen([False] * 100 + [True] * 3 + [False] * 147, level=0.01)["independence"] < 0.001
    True
    """
    samples, (breached,) = aligned(samples, breached=breached)
    sides = (breached == 0, breached > 0)
    pairs = np.array([[samples.sum(samples.follows & np.roll(a, 1) & b) for b in sides] for a in sides])
    if_independent = ratio(pairs.sum(axis=1, keepdims=True) * pairs.sum(axis=0), pairs.sum(axis=(0, 1)))
    clustering = np.maximum(2 * rel_entr(pairs, if_independent).sum(axis=(0, 1)), 0)
    coverage = breach_likelihood_ratio(samples.mean(breached), level, samples)
    return samples.scores(
        independence=chdtrc(1, clustering), conditional_coverage=chdtrc(2, clustering + coverage)
    )


def traffic_light(breached: ArrayLike, samples: Samples | None = None) -> Any:
    """The Basel zone of a next-day 99% value at risk.

    Of the 250 days that supervisors look at, up to 4 breaches are green and 10 or more are red. For any other
    number of days the zones begin at the same binomial probabilities.

    Parameters
    ----------
    breached : array-like of bool, of shape (N,)
        Whether each day's return fell below the 1% quantile.
    samples : Samples, optional
        Cuts the rows into G samples. Each result is then an array of shape (G,).

    Returns
    -------
    float
        0 for green, 1 for yellow and 2 for red.

    References
    ----------
    .. [1] Basel Committee on Banking Supervision (1996). "Supervisory framework for the use of 'backtesting' in
       conjunction with the internal models approach to market risk capital requirements".

    Examples
    --------
    >>> from models.scores import traffic_light
    >>> traffic_light([True] * 5 + [False] * 245)
    1.0
    """
    samples, (breached,) = aligned(samples, breached=breached)
    breaches = samples.sum(breached)
    zone = np.digitize(bdtr(breaches, samples.sizes, BASEL_LEVEL), _ZONES_BEGIN)
    # In a handful of days, even no breach at all has a chance above 95%.
    return samples.result(np.where(breaches > 0, zone, 0.0))


def acerbi_szekely(
    actual: ArrayLike,
    var: ArrayLike,
    es: ArrayLike,
    level: float = 0.025,
    horizon: int | Ints = 1,
    samples: Samples | None = None,
) -> Scores:
    """Test whether an expected shortfall is too mild, by how often and how deeply its quantile is breached.

    The authors simulate each day's whole distribution, which two numbers do not give. Here a loss beyond `var` is
    taken to be exponential with the mean that `es` implies, and the p-value is that of a gamma distribution with
    the statistic's mean and variance.

    Parameters
    ----------
    actual : array-like of shape (N,)
        The returns that came.
    var, es : array-like of shape (N,)
        The forecast quantile, and the forecast mean below it.
    level : float, default 0.025
        The quantile's level.
    horizon : int or ndarray of shape (G,), default 1
        Forecasts of a longer horizon overlap, so they count as N / horizon independent ones.
    samples : Samples, optional
        Cuts the rows into G samples. Each result is then an array of shape (G,).

    Returns
    -------
    dict of str to float
        `z2`, which is 0 on average if the forecasts are right and negative if they understate the risk, and
        `p_value`, the chance of one that low. NaN if any `es` is not negative. As with `kupiec`, too few
        overlapping forecasts get no `p_value`.

    References
    ----------
    .. [1] Acerbi, C. and Szekely, B. (2014). "Back-testing expected shortfall". Risk.

    Examples
    --------
    >>> from models.scores import acerbi_szekely
    >>> test = acerbi_szekely([-0.03] * 10 + [0] * 240, var=[-0.02] * 250, es=[-0.025] * 250)
    >>> round(test["z2"], 2), test["p_value"] < 0.05
    (-0.92, True)
    """
    check_level(level)
    samples, (actual, var, es) = aligned(samples, actual=actual, var=var, es=es)
    loss, excess = map(samples.mean, shortfall_terms(actual, var, es))
    return shortfall_test(loss, excess, level, horizon, samples)


def shortfall_terms(actual: Floats, var: Floats, es: Floats) -> tuple[Floats, Floats]:
    """Each day's loss if it is a breach, and the square of the mean excess beyond `var`, both in units of `es`."""
    size = shortfall_size(es)
    return -actual * breach(actual, var) / size, ((var - es) / size) ** 2


def shortfall_test(
    loss: Floats, excess: Floats, level: float, horizon: int | Ints, samples: Samples
) -> Scores:
    """`acerbi_szekely`, from each sample's means of the `shortfall_terms`."""
    over_expected, daily_variance = loss / level, (1 + excess) / level - 1
    shape = samples.sizes / horizons(horizon, samples) / daily_variance
    p_value = gammaincc(shape, shape * np.maximum(over_expected, 0))
    return samples.scores(z2=1 - over_expected, p_value=if_powerful(p_value, level, horizon, samples))
