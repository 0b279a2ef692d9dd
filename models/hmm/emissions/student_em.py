"""EM's updates of Student-t emissions: a Gaussian's, with far days pulling less, and the tails' weight."""

import numpy as np

from models.arrays import Floats, Ints
from models.hmm.emissions.mixture_em import MixtureEM
from models.hmm.kernels import summing_kernel

# From the heaviest tails that still have a variance to tails that no sample could tell from a Gaussian's.
_LEAST_DOF, _INITIAL_DOF, _MOST_DOF = 2.1, 5.0, 200.0


class StudentEM(MixtureEM):
    """Its vector ends with each state's ``1 / dof``, in which the likelihood is close to a parabola."""

    @property
    def parameters(self) -> dict[str, tuple[tuple[int, ...], int]]:
        return super().parameters | {"dof": ((self._n_components,), self._n_spreads)}

    def freeze(self, name: str, values: Floats) -> Floats:
        if name == "dof" and (values <= 2).any():
            raise ValueError("the frozen dof must be above 2")
        return 1 / values if name == "dof" else super().freeze(name, values)

    def initial(self, weights: Floats) -> Floats:
        gaussian = super().initial(weights)
        # At these scales the heavy tails give the Gaussians' variances.
        self._unpack(gaussian)[2][:] *= 1 - 2 / _INITIAL_DOF
        super().constrain(gaussian)
        return np.append(gaussian, np.full(self._n_components, 1 / _INITIAL_DOF))

    def update(self, vector: Floats, weights: Floats) -> float:
        density, tails = self._density, vector[-self._n_components :]
        flat = weights.reshape(self._n_components, -1)
        pulls = np.empty(flat.shape)
        _pull(flat, density.distances, density.log_tails, density.n_observed, self._n_features, pulls, tails)
        if self._sharing:
            tails[:] = self._sharing.pool_tails(tails, flat.sum(axis=1))
        self._maximise(vector, flat, pulls)
        return 0.0

    def constrain(self, vector: Floats) -> None:
        super().constrain(vector)
        vector[-self._n_components :] = vector[-self._n_components :].clip(1 / _MOST_DOF, 1 / _LEAST_DOF)

    def _dof(self, vector: Floats) -> Floats:
        return 1 / vector[-self._n_components :]


@summing_kernel
def _digamma_and_slope(x: float) -> tuple[float, float]:
    """By the asymptotic series, ten steps up the recurrence. SciPy's cannot be cached inside a kernel."""
    inverse = 1 / (x + 10)
    square = inverse * inverse
    value = -np.log(inverse) - inverse / 2 - square * (1 / 12 - square * (1 / 120 - square / 252))
    slope = inverse + square / 2 + inverse * square * (1 / 6 - square * (1 / 30 - square / 42))
    for step in range(10):
        value -= 1 / (x + step)
        slope += 1 / ((x + step) * (x + step))
    return value, slope


@summing_kernel
def _pull(
    weights: Floats,
    distances: Floats,
    log_tails: Floats,
    n_observed: Ints,
    n_features: int,
    pulls: Floats,
    tails: Floats,
) -> None:
    """Write each day's weight times its expected precision, and move `tails` by one step of Fisher scoring."""
    for c in range(len(tails)):
        dof = 1 / tails[c]
        score, information = 0.0, 1e-20
        for t in range(len(n_observed)):
            pulls[c, t] = weights[c, t] * (dof + np.int32(n_observed[t])) / (dof + distances[c, t])
            score += (weights[c, t] * (1 - log_tails[c, t]) - pulls[c, t]) / 2
        digamma, trigamma = _digamma_and_slope(dof / 2)
        for d in range(1, n_features + 1):
            days = 0.0
            for t in range(len(n_observed)):
                days += weights[c, t] * (n_observed[t] == d)
            digamma_d, trigamma_d = _digamma_and_slope((dof + d) / 2)
            score += days * (digamma_d - digamma) / 2
            correction = d * (dof + d + 4) / (2 * dof * (dof + d) * (dof + d + 2))
            information += days * ((trigamma - trigamma_d) / 4 - correction)
        tails[c] = min(max(tails[c] - score / (information * dof * dof), 1 / _MOST_DOF), 1 / _LEAST_DOF)
