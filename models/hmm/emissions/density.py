"""Log densities of Gaussian and Student-t components. C counts the components of all states."""

import math

import numpy as np

from models.arrays import Floats, Ints
from models.hmm.emissions.gaps import Gaps
from models.hmm.kernels import cholesky, kernel, log

_HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)


class Density:
    """Evaluates components on `series` (D, T), and keeps what EM's update needs of the last evaluation.

    Attributes
    ----------
    values : (1, D, T) or (C, D, T)
        The series, with any gaps filled as each component expects them.
    n_observed : (T,)
        Cells that each day has.
    distances : (C, T)
        Squared Mahalanobis distances.
    log_tails : (C, T)
        For Student-t components, ``log(1 + distances / dof)``.
    """

    def __init__(self, series: Floats, n_components: int) -> None:
        self.n_observed: Ints = len(series) - np.isnan(series).sum(axis=0)
        self.gaps = Gaps(series, n_components) if self.n_observed.min() < len(series) else None
        self.values = self.gaps.filled if self.gaps else series[None]
        self.distances, self.log_tails, self._log_density = np.empty((3, n_components, series.shape[1]))
        self._whitened = np.empty(series.shape)

    def __call__(self, weights: Floats, means: Floats, covariances: Floats, dof: Floats | None) -> Floats:
        """The log of weight times density, (C, T), for parameters shaped (C,), (C, D), (C, D, D) and (C,)."""
        gap_terms = self.gaps.fill(means, covariances) if self.gaps else 0.0
        heights = _measure(self.values, weights, means, covariances, self._whitened, self.distances)
        if dof is None:
            _gaussian(heights, self.distances, self.n_observed, self._log_density)
        else:
            n_features = means.shape[1]
            _student(
                heights, self.distances, self.n_observed, n_features, dof, self.log_tails, self._log_density
            )
        if self.gaps:
            self._log_density[:, self.gaps.days] += gap_terms
        return self._log_density


@kernel
def _measure(
    values: Floats, weights: Floats, means: Floats, covariances: Floats, whitened: Floats, distances: Floats
) -> Floats:
    """Write the distances, and return each component's log of weight over root determinant."""
    n_features, n_days = whitened.shape
    lower, heights = np.empty((n_features, n_features)), np.empty(len(weights))
    for c in range(len(weights)):
        source = min(c, len(values) - 1)
        heights[c] = math.log(weights[c]) if cholesky(covariances[c], 0.0, lower) else np.nan
        for t in range(n_days):
            distances[c, t] = 0.0
        for d in range(n_features):
            heights[c] -= math.log(lower[d, d])
            mean, precision = means[c, d], 1 / lower[d, d]
            for t in range(n_days):
                whitened[d, t] = (values[source, d, t] - mean) * precision
            for e in range(d):
                slope = lower[d, e] * precision
                if slope != 0:
                    for t in range(n_days):
                        whitened[d, t] -= slope * whitened[e, t]
            for t in range(n_days):
                distances[c, t] += whitened[d, t] * whitened[d, t]
    return heights


@kernel
def _gaussian(heights: Floats, distances: Floats, n_observed: Ints, log_density: Floats) -> None:
    for c in range(len(heights)):
        height = heights[c]
        for t in range(len(n_observed)):
            log_density[c, t] = height - _HALF_LOG_2PI * np.int32(n_observed[t]) - 0.5 * distances[c, t]


@kernel
def _student(
    heights: Floats,
    distances: Floats,
    n_observed: Ints,
    n_features: int,
    dof: Floats,
    log_tails: Floats,
    log_density: Floats,
) -> None:
    constants = np.empty(n_features + 1)
    for c in range(len(heights)):
        half, inverse = dof[c] / 2, 1 / dof[c]
        for d in range(n_features + 1):
            gammas = math.lgamma(half + d / 2) - math.lgamma(half)
            constants[d] = heights[c] + gammas - d / 2 * math.log(dof[c] * math.pi)
        for t in range(len(n_observed)):
            log_density[c, t] = constants[n_observed[t]]
        for t in range(len(n_observed)):
            log_tails[c, t] = log(1 + distances[c, t] * inverse)
        for t in range(len(n_observed)):
            log_density[c, t] -= (half + 0.5 * np.int32(n_observed[t])) * log_tails[c, t]
