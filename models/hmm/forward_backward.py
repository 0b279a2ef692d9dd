"""The forward-backward pass that every kind of emission and transition shares.

Shapes: K states, M components a state, T days. Emissions come as `log_density` (K, M, T), with the log of
each component's weight included. Transitions come as `matrices` (K, K, n): n is 1 for a constant matrix;
otherwise ``matrices[:, :, t]`` is the step from t to t + 1. `bounds` holds the first day of each
sequence, then T.
"""

import math

import numpy as np

from models.arrays import Floats, Ints
from models.hmm import log_space
from models.hmm.kernels import exp, kernel, registers

# Probabilities are rescaled only when they get this small, which keeps divisions out of the recursion.
_RESCALE_BELOW = 1e-50
# A state predicted to be this unlikely could underflow and be lost, though later days may yet prove it.
_LOST_BELOW = 1e-40


class ForwardBackward:
    """Passes over one set of sequences. It owns the arrays that it returns, and the next pass overwrites them."""

    def __init__(self, n_states: int, n_mix: int, bounds: Ints) -> None:
        self.bounds = bounds
        # A tuple's length is part of its type, so the kernels are compiled, and unrolled, for each K.
        self._states = (0,) * n_states
        self._components = np.empty((n_states, n_mix, bounds[-1]))
        self._density, self._predicted = np.empty((2, n_states, bounds[-1]))
        self._rescaled = np.empty(bounds[-1])

    def filter(self, start: Floats, matrices: Floats, log_density: Floats) -> tuple[float, Floats]:
        """The log-likelihood, and each state's probability given the days so far, (K, T)."""
        self._forward(start, matrices, log_density)
        if not math.isnan(self._log_likelihood):
            return self._log_likelihood, self._filtered(self.bounds[-1])
        log_likelihood, filtered = log_space.filter(matrices, log_density, self.bounds)
        # The days before the trouble keep the very bits that they had without it.
        n_sound = int(np.isnan(self._rescaled).argmax())
        filtered[:, :n_sound] = self._filtered(n_sound)
        return log_likelihood, filtered

    def smooth(self, start: Floats, matrices: Floats, log_density: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood and, given all days, each component's probability and the expected moves.

        The probabilities are shaped like `log_density`, and the moves like `matrices`.
        """
        self._forward(start, matrices, log_density)
        return self.go_back(matrices, log_density)

    def go_back(self, matrices: Floats, log_density: Floats) -> tuple[float, Floats, Floats]:
        """What `smooth` gives, once, after a `filter` of the same arrays."""
        if math.isnan(self._log_likelihood):
            return log_space.smooth(matrices, log_density, self.bounds)
        moves = np.zeros(matrices.shape)
        _backward(self._states, matrices, self._density, self.bounds, self._predicted, self._rescaled, moves)
        _weigh(self._components, self._predicted)
        return self._log_likelihood, self._components, moves

    def _filtered(self, n_days: int) -> Floats:
        joint = self._predicted[:, :n_days] * self._density[:, :n_days]
        return joint / sum(joint)

    def _forward(self, start: Floats, matrices: Floats, log_density: Floats) -> None:
        log_space.fold_in_start(start, self.bounds, log_density)
        _exponentiate(log_density, self._components, self._density, self._rescaled)
        log_peaks = float(self._rescaled.sum())
        scaled = _forward(self._states, matrices, self._density, self.bounds, self._predicted, self._rescaled)
        self._log_likelihood = scaled + log_peaks


@kernel
def _exponentiate(log_density: Floats, components: Floats, density: Floats, peak: Floats) -> None:
    """Write each component's and state's density relative to the day's highest, and the log of that."""
    n_states, n_mix, n_days = log_density.shape
    for t in range(n_days):
        peak[t] = -np.inf
    for k in range(n_states):
        for m in range(n_mix):
            for t in range(n_days):
                peak[t] = max(peak[t], log_density[k, m, t])
    for k in range(n_states):
        for t in range(n_days):
            density[k, t] = 0.0
        for m in range(n_mix):
            for t in range(n_days):
                relative = exp(log_density[k, m, t] - peak[t])
                components[k, m, t] = relative
                density[k, t] += relative


@kernel
def _forward(
    states: tuple[int, ...],
    matrices: Floats,
    density: Floats,
    bounds: Ints,
    predicted: Floats,
    rescaled: Floats,
) -> float:
    """Write each day's state probabilities before its observation, up to a factor, and any rescaling after it.

    Returns the log-likelihood, or NaN where only logarithms can keep it exact; `rescaled` then marks the day.
    """
    n_states = len(states)
    stride = np.uint64(matrices.shape[2] > 1)
    before, after = registers(states), registers(states)
    log_likelihood = 0.0
    for sequence in range(len(bounds) - 1):
        for k in range(n_states):
            before[k] = 1.0
        end = np.uint64(bounds[sequence + 1])
        for t in range(np.uint64(bounds[sequence]), end):
            total, least = 0.0, np.inf
            for k in range(n_states):
                predicted[k, t] = before[k]
                after[k] = before[k] * density[k, t]
                total += after[k]
                least = min(least, before[k])
            if not (total > 0 and least > _LOST_BELOW * total):
                rescaled[t] = np.nan
                return np.nan
            rescaled[t] = 1.0
            if not _RESCALE_BELOW < total < 1 / _RESCALE_BELOW or t + np.uint64(1) == end:
                log_likelihood += math.log(total)
                rescaled[t] = 1 / total
                for k in range(n_states):
                    after[k] /= total
            for j in range(n_states):
                arriving = after[0] * matrices[0, j, t * stride]
                for i in range(1, n_states):
                    arriving += after[i] * matrices[i, j, t * stride]
                before[j] = arriving
    return log_likelihood


@kernel
def _backward(
    states: tuple[int, ...],
    matrices: Floats,
    density: Floats,
    bounds: Ints,
    predicted: Floats,
    rescaled: Floats,
    moves: Floats,
) -> None:
    """Add up the expected moves, and turn `predicted` into each state's smoothed probability over its density.

    Reusing the forward pass's rescaling makes every product of the two passes a probability as it stands.
    """
    n_states = len(states)
    stride = np.uint64(matrices.shape[2] > 1)
    future, ahead = registers(states), registers(states)
    for sequence in range(len(bounds) - 1):
        last = bounds[sequence + 1] - 1
        for k in range(n_states):
            predicted[k, last] *= rescaled[last]
            ahead[k] = rescaled[last] * density[k, last]
        for back in range(last - bounds[sequence]):
            t = np.uint64(last - 1 - back)
            if rescaled[t] != 1:
                for k in range(n_states):
                    ahead[k] *= rescaled[t]
            for i in range(n_states):
                filtered = predicted[i, t] * density[i, t]
                leaving = -0.0
                for j in range(n_states):
                    onward = matrices[i, j, t * stride] * ahead[j]
                    moves[i, j, t * stride] += filtered * onward
                    leaving += onward
                future[i] = leaving
            for k in range(n_states):
                predicted[k, t] *= future[k]
                ahead[k] = future[k] * density[k, t]


@kernel
def _weigh(components: Floats, state_weights: Floats) -> None:
    n_states, n_mix, n_days = components.shape
    for k in range(n_states):
        for m in range(n_mix):
            for t in range(n_days):
                components[k, m, t] *= state_weights[k, t]
