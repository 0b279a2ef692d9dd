"""Recursions on logarithms, which cannot underflow. Shapes are those of `forward_backward`.

Viterbi always runs here. Filtering and smoothing do only when forbidden moves leave a state less likely
than a float can hold. All three expect `fold_in_start` to have been applied.
"""

import math

import numpy as np

from models.arrays import Floats, Ints
from models.hmm.kernels import kernel


@kernel
def fold_in_start(start: Floats, bounds: Ints, log_density: Floats) -> None:
    """Count the first state's probability as part of the density of each sequence's first day."""
    for sequence in range(len(bounds) - 1):
        for k in range(len(start)):
            for m in range(log_density.shape[1]):
                log_density[k, m, bounds[sequence]] += math.log(start[k])


def viterbi(matrices: Floats, log_density: Floats, bounds: Ints) -> tuple[float, Ints]:
    """The log probability of the most likely path, and that path, (T,)."""
    path = np.empty(bounds[-1], dtype=np.int64)
    by_state = _sum_components(log_density)
    return _viterbi(_log(matrices), by_state, bounds, np.empty(by_state.shape, np.int64), path), path


def filter(matrices: Floats, log_density: Floats, bounds: Ints) -> tuple[float, Floats]:
    """As `ForwardBackward.filter`."""
    log_likelihood, log_filtered = _filter(_log(matrices), _sum_components(log_density), bounds)
    return log_likelihood, np.exp(log_filtered)


def smooth(matrices: Floats, log_density: Floats, bounds: Ints) -> tuple[float, Floats, Floats]:
    """As `ForwardBackward.smooth`."""
    log_matrices, by_state = _log(matrices), _sum_components(log_density)
    log_likelihood, log_filtered = _filter(log_matrices, by_state, bounds)
    smoothed, moves = np.exp(log_filtered), np.zeros(matrices.shape)
    _smooth(log_matrices, log_filtered, bounds, smoothed, moves)
    shares = np.exp(log_density - np.nan_to_num(by_state)[:, None])
    return log_likelihood, smoothed[:, None] * shares, moves


def _log(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def _sum_components(log_density: Floats) -> Floats:
    return np.logaddexp.reduce(log_density, axis=1)


@kernel
def _viterbi(log_matrices: Floats, best: Floats, bounds: Ints, came_from: Ints, path: Ints) -> float:
    """`best` comes in as each state's log density, and becomes that of the best path which ends there."""
    n_states = len(best)
    stride = int(log_matrices.shape[2] > 1)
    log_probability = 0.0
    for sequence in range(len(bounds) - 1):
        first, last = bounds[sequence], bounds[sequence + 1] - 1
        for t in range(first, last):
            for j in range(n_states):
                top, source = -np.inf, 0
                for i in range(n_states):
                    candidate = best[i, t] + log_matrices[i, j, t * stride]
                    if candidate > top:
                        top, source = candidate, i
                best[j, t + 1] += top
                came_from[j, t + 1] = source
        path[last] = 0
        for k in range(n_states):
            if best[k, last] > best[path[last], last]:
                path[last] = k
        log_probability += best[path[last], last]
        for t in range(last, first, -1):
            path[t - 1] = came_from[path[t], t]
    return log_probability


@kernel
def _log_predicted(log_matrices: Floats, log_filtered: Floats, t: int, state: int) -> float:
    """The log probability of `state` on day t + 1, as known on day t."""
    step = min(t, log_matrices.shape[2] - 1)
    total = -np.inf
    for i in range(len(log_filtered)):
        total = np.logaddexp(total, log_filtered[i, t] + log_matrices[i, state, step])
    return total


@kernel
def _filter(log_matrices: Floats, by_state: Floats, bounds: Ints) -> tuple[float, Floats]:
    log_filtered = by_state.copy()
    log_likelihood = 0.0
    for sequence in range(len(bounds) - 1):
        for t in range(bounds[sequence], bounds[sequence + 1]):
            total = -np.inf
            for k in range(len(by_state)):
                if t > bounds[sequence]:
                    log_filtered[k, t] += _log_predicted(log_matrices, log_filtered, t - 1, k)
                total = np.logaddexp(total, log_filtered[k, t])
            if total == -np.inf:
                return total, log_filtered
            log_likelihood += total
            for k in range(len(by_state)):
                log_filtered[k, t] -= total
    return log_likelihood, log_filtered


@kernel
def _smooth(
    log_matrices: Floats, log_filtered: Floats, bounds: Ints, smoothed: Floats, moves: Floats
) -> None:
    """Share out each day's smoothed probability among the states of the day before."""
    n_states = len(smoothed)
    for sequence in range(len(bounds) - 1):
        for t in range(bounds[sequence + 1] - 2, bounds[sequence] - 1, -1):
            step = min(t, log_matrices.shape[2] - 1)
            for i in range(n_states):
                smoothed[i, t] = 0.0
            for j in range(n_states):
                if smoothed[j, t + 1] > 0:
                    arriving = _log_predicted(log_matrices, log_filtered, t, j)
                    for i in range(n_states):
                        share = math.exp(log_filtered[i, t] + log_matrices[i, j, step] - arriving)
                        smoothed[i, t] += share * smoothed[j, t + 1]
                        moves[i, j, step] += share * smoothed[j, t + 1]
