"""The compiled part of `features`, apart so that cleaning bars does not import numba."""

import numpy as np
from numba import njit

from models.arrays import Floats

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


@njit(cache=True, **_OPTIONS)
def averages(values: Floats, half_life: float) -> Floats:
    """`features.exponential_average` of (T, K) values."""
    decay, result = 0.5 ** (1 / half_life), np.empty(values.shape)
    if values.shape[1] == 1:
        # A single mean stays in a register, which is twice as fast.
        mean = weight = 0.0
        for day in range(len(values)):
            mean, weight, result[day, 0] = _with_value(mean, weight, values[day, 0], decay)
        return result
    means, weights = np.zeros(values.shape[1]), np.zeros(values.shape[1])
    for day in range(len(values)):
        for at in range(values.shape[1]):
            means[at], weights[at], result[day, at] = _with_value(
                means[at], weights[at], values[day, at], decay
            )
    return result


@njit(inline="always", **_OPTIONS)
def _with_value(mean: float, weight: float, value: float, decay: float) -> tuple[float, float, float]:
    """The new mean and weight, and the average to show."""
    if not np.isnan(value):
        weight = decay * weight + 1
        # Dividing by the weight would make each day wait for the division of the day before.
        mean += (value - mean) * (1 / weight)
    return mean, weight, mean if weight else np.nan
