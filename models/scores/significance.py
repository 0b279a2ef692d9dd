"""Tests of whether a score could be luck."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from scipy.special import erfc, rel_entr, stdtr

from models.arrays import Floats, Ints
from models.scores.samples import Samples, aligned, ratio

# Fewer days, or fewer horizons' worth of them, say too little about the variance of the losses.
MIN_DAYS = 20
MIN_HORIZONS = 5
# With this many independent breaches to expect, a test catches 2.5 times the right rate about three times in four.
MIN_BREACHES = 5


def diebold_mariano(
    loss: ArrayLike, baseline_loss: ArrayLike, horizon: int | Ints = 1, samples: Samples | None = None
) -> Any:
    """Test whether two forecasts have the same mean loss.

    The test has Harvey, Leybourne and Newbold's small-sample correction and N / horizon - 1 degrees of
    freedom. At horizon 1 it is the paired t-test.

    Parameters
    ----------
    loss, baseline_loss : array-like of shape (N,)
        Each day's loss under either forecast.
    horizon : int or ndarray of shape (G,), default 1
        Losses less than this many days apart may be correlated.
    samples : Samples, optional
        Cuts the rows into G samples. Each result is then an array of shape (G,).

    Returns
    -------
    float
        The two-sided p-value: 1 if the losses are equal, and NaN with under 20 days or five horizons of them.

    References
    ----------
    .. [1] Diebold, F. X. and Mariano, R. S. (1995). "Comparing predictive accuracy". Journal of Business and
       Economic Statistics.
    .. [2] Harvey, D., Leybourne, S. and Newbold, P. (1997). "Testing the equality of prediction mean squared
       errors". International Journal of Forecasting.

    Examples
    --------
    >>> from models.scores import diebold_mariano
    >>> diebold_mariano(loss=[1, 2] * 20, baseline_loss=[3, 2] * 20) < 0.01
    True
    """
    samples, (loss, baseline_loss) = aligned(samples, loss=loss, baseline_loss=baseline_loss)
    n, h = samples.sizes, horizons(horizon, samples)
    mean, long_run_variance = _moments(loss, baseline_loss, samples.day, samples.bounds, h)
    correction = (n - h) * (n - h + 1) / n**2
    statistic = np.abs(mean) * np.sqrt(ratio(n * correction, long_run_variance))
    p_value = np.where(long_run_variance == 0, mean == 0, 2 * stdtr(n / h - 1, -statistic))
    return samples.result(np.where(n >= np.maximum(MIN_DAYS, MIN_HORIZONS * h), p_value, np.nan))


def kupiec(breached: ArrayLike, level: float, horizon: int | Ints = 1, samples: Samples | None = None) -> Any:
    """Test whether a quantile is breached as often as it should be.

    Parameters
    ----------
    breached : array-like of bool, of shape (N,)
        Whether each day's return fell below the quantile.
    level : float
        The rate that is expected, such as 0.01.
    horizon : int or ndarray of shape (G,), default 1
        Forecasts of a longer horizon overlap, so they count as N / horizon independent ones.
    samples : Samples, optional
        Cuts the rows into G samples. Each result is then an array of shape (G,).

    Returns
    -------
    float
        The p-value of the likelihood ratio. NaN for overlapping forecasts that are too few to expect five
        independent breaches: the test would then pass nearly any model.

    References
    ----------
    .. [1] Kupiec, P. H. (1995). "Techniques for verifying the accuracy of risk measurement models". Journal
       of Derivatives.

    Examples
    --------
    >>> from models.scores import kupiec
    >>> round(kupiec([True] * 7 + [False] * 243, level=0.01), 3)
    0.019
    """
    samples, (breached,) = aligned(samples, breached=breached)
    return samples.result(kupiec_of_rate(samples.mean(breached), level, horizon, samples))


def kupiec_of_rate(rate: Floats, level: float, horizon: int | Ints, samples: Samples) -> Floats:
    """`kupiec`, from each sample's share of breaches."""
    likelihood_ratio = breach_likelihood_ratio(rate, level, samples) / horizons(horizon, samples)
    p_value = erfc(np.sqrt(likelihood_ratio / 2))  # chi-squared with one degree of freedom
    return if_powerful(p_value, level, horizon, samples)


def if_powerful(p_value: Floats, level: float, horizon: int | Ints, samples: Samples) -> Floats:
    """NaN in place of a p-value on breaches of overlapping forecasts that are too few to fail a wrong model."""
    days = horizons(horizon, samples)
    return np.where((days == 1) | (samples.sizes * level >= MIN_BREACHES * days), p_value, np.nan)


def breach_likelihood_ratio(rate: Floats, level: float, samples: Samples) -> Floats:
    """Kupiec's statistic, for independent days."""
    check_level(level)
    return 2 * np.maximum(rel_entr(rate, level) + rel_entr(1 - rate, 1 - level), 0) * samples.sizes


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level}")


def horizons(horizon: int | Ints, samples: Samples) -> Ints:
    if np.any(np.less(horizon, 1)):
        raise ValueError("horizon must be at least 1")
    return np.full(len(samples.sizes), horizon, dtype=np.int64)


@njit(cache=True, nogil=True, error_model="numpy")
def _moments(loss: Floats, baseline_loss: Floats, day: Ints, bounds: Ints, overlaps: Ints) -> Floats:
    moments = np.empty((2, len(overlaps)))
    for sample in range(len(overlaps)):
        start, stop, horizon = bounds[sample], bounds[sample + 1], overlaps[sample]
        mean = 0.0
        for row in range(start, stop):
            mean += loss[row] - baseline_loss[row]
        mean /= stop - start

        # `window` sums the differences of the rows that overlap this one, and `dated` weights them by day.
        squares = products = lag_products = window = dated = 0.0
        oldest = start
        for row in range(start, stop):
            difference = loss[row] - baseline_loss[row] - mean
            squares += difference * difference
            if horizon > 1:
                while day[oldest] <= day[row] - horizon:
                    leaving = loss[oldest] - baseline_loss[oldest] - mean
                    window -= leaving
                    dated -= leaving * (day[oldest] - day[start])
                    oldest += 1
                products += difference * window
                lag_products += difference * (window * (day[row] - day[start]) - dated)
                window += difference
                dated += difference * (day[row] - day[start])
        # Equal weights on the lags can give a variance near or below 0. Bartlett's cannot, so they floor it.
        bartlett_products = products - lag_products / horizon
        moments[0, sample] = mean
        moments[1, sample] = (squares + 2 * max(products, bartlett_products)) / (stop - start)
    return moments
