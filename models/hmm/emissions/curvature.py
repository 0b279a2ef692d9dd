"""How the states' log densities bend with their parameters, for standard errors.

The derivatives are central differences of the densities themselves, so gaps and heavy tails need no formulas
of their own. All C components are nudged at once, since each has its own parameters until they are tied.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from models.arrays import Floats, Ints
from models.hmm.emissions import Emissions
from models.hmm.emissions.categorical import Categorical
from models.hmm.emissions.density import Density
from models.hmm.emissions.mixture import Mixture
from models.hmm.emissions.poisson import Poisson
from models.hmm.specs import EmissionSpec

_STEP = 1e-3
# From a step along each of Q unit-free directions to the log densities, (C, T).
Nudged = Callable[[Floats], Floats]


def state_derivatives(
    emissions: Emissions, spec: EmissionSpec, series: Floats, weights: Floats
) -> tuple[Floats, Floats, Ints]:
    """The derivatives in each state's R parameters, for the components' smoothed `weights`, (K, M, T).

    Returns
    -------
    scores : (K, R, T)
        The gradient of each state's log density.
    information : (K, R, R)
        Minus its Hessian, summed over the days that the state is expected to have.
    labels : (K, R)
        Equal for parameters that are tied, and -1 for those that a limit such as the variance floor holds.
    """
    n_states, n_mix, n_days = weights.shape
    flat = weights.reshape(-1, n_days)
    nudged, owners = _directions(emissions, spec, series)
    slopes, bends = _differences(nudged, owners.shape[1], flat)
    labels = owners * owners.shape[1] + np.arange(owners.shape[1])
    # At a maximum, only a parameter that is held back still pulls.
    pulls = np.bincount(labels.ravel(), np.matvec(slopes, flat).ravel())
    resistance = np.bincount(labels.ravel(), np.einsum("cqq->cq", bends).ravel())
    labels[(pulls**2 > resistance)[labels]] = -1
    if n_mix == 1:
        return slopes, bends, labels

    # Each component gains a first parameter, the logit of its weight.
    assert isinstance(emissions, Mixture)
    slopes = np.concatenate((np.ones((len(flat), 1, n_days)), slopes), axis=1)
    labels = np.column_stack((labels.size + np.arange(len(flat)), labels)).reshape(n_states, -1)
    size, days = slopes.shape[1], weights.sum(axis=1)
    weighted = slopes * flat[:, None]
    within = -(weighted @ slopes.mT)
    within[:, 1:, 1:] += bends
    weighted = weighted.reshape(n_states, -1, n_days)
    scores = weighted / np.maximum(days, 1e-300)[:, None]
    information = weighted @ scores.mT
    for k, shares in enumerate(emissions.weights):
        for m in range(n_mix):
            block = slice(m * size, (m + 1) * size)
            information[k, block, block] += within[k * n_mix + m]
        information[k, ::size, ::size] += days[k].sum() * (np.diag(shares) - np.outer(shares, shares))
        scores[k, ::size] -= shares[:, None]
    # The first component's logit is the reference.
    return scores[:, 1:], information[:, 1:, 1:], labels[:, 1:]


def _differences(nudged: Nudged, size: int, weights: Floats) -> tuple[Floats, Floats]:
    """The gradients, (C, Q, T), and minus the Hessians summed with `weights`, (C, Q, Q)."""
    steps = _STEP * np.eye(size)
    slopes, bends = np.empty((len(weights), size, weights.shape[1])), np.empty((len(weights), size, size))
    level = np.vecdot(weights, nudged(np.zeros(size)))

    def bend(step: Floats, slope: Floats | None = None) -> Floats:
        up, down = nudged(step).copy(), nudged(-step)
        if slope is not None:
            slope[:] = (up - down) * (0.5 / _STEP)
        return (2 * level - np.vecdot(weights, up) - np.vecdot(weights, down)) / _STEP**2

    for a in range(size):
        bends[:, a, a] = bend(steps[a], slopes[:, a])
    for a, b in combinations(range(size), 2):
        bends[:, a, b] = bends[:, b, a] = (bend(steps[a] + steps[b]) - bends[:, a, a] - bends[:, b, b]) / 2
    return slopes, bends


def _directions(emissions: Emissions, spec: EmissionSpec, series: Floats) -> tuple[Nudged, Ints]:
    """The nudged densities, and the component that owns each component's parameters, (C, Q)."""
    if isinstance(emissions, Mixture):
        return _mixture_directions(emissions, spec, series)
    if isinstance(emissions, Poisson):
        rates, owners = emissions.rates, np.indices(emissions.rates.shape)[0]
        return lambda step: Poisson(rates * np.exp(step)).log_density(series.T)[:, 0], owners

    def nudged(step: Floats) -> Floats:
        odds = emissions.probabilities * np.exp(np.append(0, step))
        return Categorical(odds / odds.sum(axis=1, keepdims=True)).log_density(series.T)[:, 0]

    return nudged, np.indices((emissions.n_states, emissions.n_symbols - 1))[0]


def _mixture_directions(emissions: Mixture, spec: EmissionSpec, series: Floats) -> tuple[Nudged, Ints]:
    """Shifts of the mean and stretches of the covariance, both in the component's own spread, then 1 / dof."""
    n, shares = emissions.n_features, emissions.weights.ravel()
    means, roots = emissions.means.reshape(-1, n), np.linalg.cholesky(emissions.covariances.reshape(-1, n, n))
    unit, density = np.eye(n), Density(series, len(shares))
    if spec.covariance_type == "spherical":
        stretches = unit.reshape(1, -1)
    else:
        cells = unit if spec.covariance_type == "diag" else np.tri(n)
        stretches = np.eye(n * n)[np.flatnonzero(cells)]
    of_covariance = slice(n, n + len(stretches))

    def nudged(step: Floats) -> Floats:
        stretched = roots @ (unit + (step[of_covariance] @ stretches).reshape(n, n))
        dof = None if emissions.dof is None else 1 / (1 / emissions.dof + step[-1])
        return density(shares, means + roots @ step[:n], stretched @ stretched.mT, dof)

    owners = np.indices((len(shares), of_covariance.stop + (emissions.dof is not None)))[0]
    if spec.covariance_type == "tied":
        n_tied = emissions.n_mix if spec.type == "gmm" else emissions.n_states
        owners[:, of_covariance] -= owners[:, of_covariance] % n_tied
    return nudged, owners
