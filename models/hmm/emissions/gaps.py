"""Missing cells of Gaussian and Student-t observations.

Filling a gap with its expectation given the row's other cells leaves the Mahalanobis distance at that of the
observed cells alone. So complete and incomplete rows go through the same kernels, and only the density's
constant and the expected scatter need a correction.
"""

import math

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.hmm.kernels import kernel


class Gaps:
    """The incomplete days of `series` (D, T), grouped by which cells they lack, for C components."""

    def __init__(self, series: Floats, n_components: int) -> None:
        missing = np.isnan(series)
        days = np.flatnonzero(missing.any(axis=0))
        self.days = days[np.lexsort(missing[:, days])]
        patterns = missing[:, self.days].T
        is_new = np.append(True, (patterns[1:] != patterns[:-1]).any(axis=1))
        self._firsts = np.flatnonzero(is_new)
        self._bounds = np.append(self._firsts, len(days))
        self._group = np.cumsum(is_new) - 1
        self._missing = np.ascontiguousarray(patterns[is_new])
        self.filled = np.repeat(series[None], n_components, axis=0)
        self._unexplained = np.empty((n_components, len(self._missing), len(series), len(series)))

    def fill(self, means: Floats, covariances: Floats) -> Floats:
        """Write each component's expectations into `filled`, (C, D, T).

        Returns half the log determinant of the covariance of each of `days`' gaps, (C, len(days)).
        """
        half_log_det = np.zeros(self._unexplained.shape[:2])
        self._unexplained[:] = covariances[:, None]
        _fill(self.days, self._bounds, self._missing, means, self.filled, self._unexplained, half_log_det)
        return half_log_det[:, self._group]

    def scatter(self, weights: Floats) -> Floats:
        """The scatter, (C, D, D), that the last filling hides, for weights of shape (C, T)."""
        by_group = np.add.reduceat(weights[:, self.days], self._firsts, axis=1)
        return np.einsum("cg,cgde->cde", by_group, self._unexplained)


@kernel
def _condition(covariance: Floats, known: int, slopes: Floats) -> float:
    """Regress every feature on feature `known`, leave the residual covariance, and return its own variance."""
    variance = covariance[known, known]
    for d in range(len(slopes)):
        slopes[d] = covariance[d, known] / variance
    for d in range(len(slopes)):
        for e in range(len(slopes)):
            covariance[d, e] -= slopes[d] * slopes[e] * variance
    return variance


@kernel
def _fill(
    days: Ints,
    bounds: Ints,
    missing: Bools,
    means: Floats,
    filled: Floats,
    unexplained: Floats,
    half_log_det: Floats,
) -> None:
    n_components, n_features = means.shape
    slopes, expected = np.empty((n_features, n_features)), np.empty(n_features)
    for c in range(n_components):
        for group in range(len(missing)):
            for d in range(n_features):
                if not missing[group, d]:
                    _condition(unexplained[c, group], d, slopes[d])
            rest = unexplained[c, group].copy()
            for d in range(n_features):
                if missing[group, d]:
                    half_log_det[c, group] += 0.5 * math.log(_condition(rest, d, slopes[d]))
            for n in range(bounds[group], bounds[group + 1]):
                for d in range(n_features):
                    expected[d] = means[c, d]
                for d in range(n_features):
                    if not missing[group, d]:
                        surprise = filled[c, d, days[n]] - expected[d]
                        for e in range(n_features):
                            expected[e] += slopes[d, e] * surprise
                for d in range(n_features):
                    if missing[group, d]:
                        filled[c, d, days[n]] = expected[d]
