"""Filtered historical simulation: GJR-GARCH run forward on its own standardised residuals."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numba import njit

from models.arrays import Floats

PATHS = 10_000


def summed_quantiles(
    process: Floats, residuals: Floats, variances: Floats, horizons: Sequence[int], levels: Floats
) -> dict[int, Floats]:
    """For each horizon, the quantiles of the shocks summed over it, (n, levels).

    `process` is omega, alpha, gamma and beta; `residuals` are standardised and ascending; and `variances` (n,)
    are those of the first day. Paths start from whole powers of e, and a row lies between its two neighbours,
    so it does not depend on the other rows.
    """
    shocks = residuals[((np.arange(PATHS) + 0.5) * len(residuals) / PATHS).astype(int)]
    logs = np.log(variances)
    below = np.floor(logs)
    grid = np.union1d(below, below + 1)
    sums = np.zeros((len(grid), PATHS))
    variance = np.exp(grid)[:, None].repeat(PATHS, axis=1)
    ranks = (levels * PATHS).astype(int)
    at = np.searchsorted(grid, below)
    # Quantiles are close to linear in the first day's standard deviation.
    share = (np.expm1((logs - below) / 2) / np.expm1(0.5))[:, None]
    found = {}
    for day in range(max(horizons, default=0)):
        _advance(sums, variance, shocks.take(_order(day)), *process)
        if day + 1 in horizons:
            on_grid = np.sort(sums)[:, ranks]
            found[day + 1] = (1 - share) * on_grid[at] + share * on_grid[at + 1]
    return found


@cache
def _order(day: int) -> np.ndarray:
    """Each day deals out the same shocks in another order, which is less noisy than drawing them."""
    return np.random.default_rng(day).permutation(PATHS)


@njit(cache=True, nogil=True)
def _advance(
    sums: Floats, variances: Floats, shocks: Floats, omega: float, alpha: float, gamma: float, beta: float
) -> None:
    for start in range(len(sums)):
        total, variance = sums[start], variances[start]
        for path in range(len(shocks)):
            move = shocks[path] * np.sqrt(variance[path])
            total[path] += move
            # The optimiser can leave a coefficient a hair below zero.
            variance[path] = max(omega + (alpha + gamma * (move < 0)) * move**2 + beta * variance[path], 0.0)
