"""The compiled loops of `combined`, apart so that reading the settings does not import numba."""

import numpy as np
from numba import njit

from models.arrays import Floats, Ints

# So many days of twenty features fit in the processor's nearest cache.
_DAYS_AT_ONCE = 192


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def weighted_products(rows: Floats, weights: Floats) -> Floats:
    """``(rows * weights) @ rows.T`` for (K, n) `rows`. BLAS takes three times as long on so few of them."""
    size = len(rows)
    sums = np.zeros((size + 3, size + 1))
    for first in range(0, len(weights), _DAYS_AT_ONCE):
        end = first + _DAYS_AT_ONCE
        some = weights[first:end]
        # Two rows meet four at a time, so each number that is read serves several sums.
        for i in range(0, size, 2):
            p, q = rows[i, first:end], rows[min(i + 1, size - 1), first:end]
            for j in range(i, size, 4):
                a, b = rows[j, first:end], rows[min(j + 1, size - 1), first:end]
                c, d = rows[min(j + 2, size - 1), first:end], rows[min(j + 3, size - 1), first:end]
                ap = bp = cp = dp = aq = bq = cq = dq = 0.0
                for day in range(len(some)):
                    x, y = p[day] * some[day], q[day] * some[day]
                    ap, bp, cp, dp = ap + a[day] * x, bp + b[day] * x, cp + c[day] * x, dp + d[day] * x
                    aq, bq, cq, dq = aq + a[day] * y, bq + b[day] * y, cq + c[day] * y, dq + d[day] * y
                for at, (with_p, with_q) in enumerate(((ap, aq), (bp, bq), (cp, cq), (dp, dq))):
                    sums[j + at, i] += with_p
                    sums[j + at, i + 1] += with_q
    products = np.empty((size, size))
    for i in range(size):
        for j in range(size):
            products[i, j] = sums[max(i, j), min(i, j)]
    return products


@njit(cache=True, nogil=True)
def summed_echoes(days: Ints, news: Floats, lags: Ints, weights: Floats, totals: Floats) -> None:
    """Write, for each calendar day, the running total of the weighted mean of the `news` at the `lags`.

    `days` are those of the news, counted from the first. A lag that reaches back before it is left out.
    """
    echoes, joining = np.zeros(len(totals)), np.zeros(len(totals))
    for at in range(len(days)):
        if news[at]:  # on most days there is none
            for lag in range(len(lags)):
                if days[at] + lags[lag] < len(totals):
                    echoes[days[at] + lags[lag]] += weights[lag] * news[at]
    for lag in range(len(lags)):
        if lags[lag] < len(totals):
            joining[lags[lag]] = weights[lag]
    total = weight = 0.0
    for day in range(len(totals)):
        weight += joining[day]
        total += echoes[day] / max(weight, 1.0)
        totals[day] = total
