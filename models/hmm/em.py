"""Expectation-maximisation, accelerated, with several starts in a race.

All parameters travel as one vector: the first state's probabilities, the transitions' part, then the
emissions' part. That lets the acceleration treat every model alike.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from models.arrays import Floats, Ints
from models.hmm.emissions.categorical import Categorical
from models.hmm.emissions.mixture import Mixture
from models.hmm.forward_backward import ForwardBackward
from models.hmm.kernels import kernel
from models.hmm.specs import FitSpec, Topology

# The race: passes that every start gets, and the log-likelihood by which one may trail yet be worth more.
_FIRST_HEAT = 7
_STEP_GROWTH = 4.0
_MOST_HALVINGS = 8


class Part(Protocol):
    """What EM asks of emissions and transitions alike. Each sees only its own stretch of the vector."""

    @property
    def n_parameters(self) -> int:
        """The free parameters, as BIC counts them."""

    def update(self, vector: Floats, expected: Floats, /) -> float:
        """Improve `vector` in place, given the last pass's expectations. Returns its log prior before that."""

    def constrain(self, vector: Floats) -> None:
        """Bring an extrapolated `vector` back among the valid parameters."""


class TransitionPart(Part, Protocol):
    size: int

    def matrices(self, vector: Floats) -> Floats:
        """(K, K, n), as `ForwardBackward` takes them. `update` gets the expected moves in the same shape."""


class EmissionPart(Part, Protocol):
    shape: tuple[int, int]
    features: Floats

    def initial(self, weights: Floats) -> Floats:
        """A vector for these shares of each day, (K, M, T). They come from clustering `features`, (F, T)."""

    def log_density(self, vector: Floats) -> Floats:
        """(K, M, T), as `ForwardBackward` takes it. `update` gets each component's probability likewise."""

    def sort_keys(self, vector: Floats) -> Floats:
        """(K,): the states are named in rising order of these."""

    def emissions(self, vector: Floats, order: Ints) -> Mixture | Categorical:
        """The distributions in the data's units, with the states in this order."""


class EM:
    """One model on one set of sequences."""

    def __init__(
        self, topology: Topology, transitions: TransitionPart, emissions: EmissionPart, bounds: Ints
    ) -> None:
        self.transitions, self.emissions, self.bounds = transitions, emissions, bounds
        self._passes = ForwardBackward(*emissions.shape, bounds)
        self._n_states = topology.n_states
        self._first_state_prior = topology.fit.pseudo_count * (topology.first_state > 0)
        n_first = int(np.count_nonzero(topology.first_state)) - 1
        self.n_parameters = n_first + transitions.n_parameters + emissions.n_parameters

    def split(self, vector: Floats) -> tuple[Floats, Floats, Floats]:
        """Views of the first state's probabilities, the transitions' part and the emissions' part."""
        end = self._n_states + self.transitions.size
        return vector[: self._n_states], vector[self._n_states : end], vector[end:]

    def step(self, vector: Floats) -> tuple[float, Floats]:
        """The objective at `vector`, which is log-likelihood plus log prior, and EM's next vector."""
        improved = vector.copy()
        start, moving, emitting = self.split(improved)
        objective, weights, moves = self._passes.smooth(
            start, self.transitions.matrices(moving), self.emissions.log_density(emitting)
        )
        if not math.isfinite(objective):
            return -math.inf, vector
        objective += _update_start(start, weights, self.bounds, self._first_state_prior)
        objective += self.transitions.update(moving, moves)
        return objective + self.emissions.update(emitting, weights), improved

    def extrapolate(self, origin: Floats, once: Floats, twice: Floats, limit: float) -> tuple[float, Floats]:
        """SQUAREM (Varadhan and Roland, 2008): leap along the curve that two EM steps trace."""
        leap = twice.copy()
        # The first state's probabilities head for 0 and 1, where they would only set the length wrongly.
        length = _leap(origin, once, leap, self._n_states, limit)
        _, moving, emitting = self.split(leap)
        self.transitions.constrain(moving)
        self.emissions.constrain(emitting)
        return length, leap


class Climb:
    """EM from one start. It only ever moves to a vector that scores no worse than the last.

    Attributes
    ----------
    vector
        The best parameters so far.
    history
        The objective at each vector that it has moved to.
    """

    def __init__(self, em: EM, vector: Floats, spec: FitSpec) -> None:
        self._em, self._spec = em, spec
        objective, self._next = em.step(vector)
        self.vector, self.history = vector, [objective]
        self.converged = False
        self._n_passes = 1
        self._passes = self._climb()

    def run(self, n_passes: int) -> None:
        """Go on until convergence, or until `n_passes` over the data have been made in all."""
        while self._n_passes < min(n_passes, self._spec.n_iter) and not self.converged:
            next(self._passes)
            self._n_passes += 1

    def _try(self, vector: Floats) -> bool:
        objective, following = self._em.step(vector)
        if better := objective >= self.history[-1]:
            self.vector, self._next = vector, following
            self.history.append(objective)
        return better

    def _plain_step(self) -> Iterator[None]:
        # Newton updates, of logits and of tails, point uphill but can overshoot.
        for _ in range(_MOST_HALVINGS):
            moved = self._try(self._next)
            yield
            if moved:
                return
            self._next = (self.vector + self._next) / 2

    def _climb(self) -> Iterator[None]:
        """Yield after each pass over the data."""
        limit = _STEP_GROWTH
        while True:
            before, origin = self.history[-1], self.vector
            yield from self._plain_step()
            length, leap = self._em.extrapolate(origin, self.vector, self._next, limit)
            if not self._try(leap):
                limit = max(length / _STEP_GROWTH, 1.0)
            elif length == limit:
                limit *= _STEP_GROWTH
            yield
            yield from self._plain_step()
            self.converged = self.history[-1] - before <= self._spec.tol
            if self.converged:
                yield


def race(em: EM, starts: Sequence[Floats], spec: FitSpec) -> Climb:
    """Run the starts in heats of doubling length, drop the worse half after each, and finish the winner."""
    climbs = [Climb(em, start, spec) for start in starts]
    n_passes = _FIRST_HEAT
    while len(climbs) > 1:
        for climb in climbs:
            climb.run(n_passes)
        climbs.sort(key=lambda climb: -climb.history[-1])
        del climbs[(len(climbs) + 1) // 2 :]
        n_passes *= 2
    climbs[0].run(spec.n_iter)
    return climbs[0]


@kernel
def _update_start(start: Floats, weights: Floats, bounds: Ints, prior: Floats) -> float:
    log_prior, total = 0.0, 0.0
    for k in range(len(start)):
        if prior[k] > 0:
            log_prior += prior[k] * math.log(start[k])
        start[k] = prior[k]
        for sequence in range(len(bounds) - 1):
            for m in range(weights.shape[1]):
                start[k] += weights[k, m, bounds[sequence]]
        total += start[k]
    for k in range(len(start)):
        start[k] /= total
    return log_prior


@kernel
def _leap(origin: Floats, once: Floats, twice: Floats, first: int, limit: float) -> float:
    """Overwrite `twice` from entry `first` on, and return the leap's length; 1 leaves it as it is."""
    speed, bend = 0.0, 1e-300
    for n in range(first, len(origin)):
        step, turn = once[n] - origin[n], twice[n] - 2 * once[n] + origin[n]
        speed += step * step
        bend += turn * turn
    length = min(max(math.sqrt(speed / bend), 1.0), limit)
    for n in range(first, len(origin)):
        step, turn = once[n] - origin[n], twice[n] - 2 * once[n] + origin[n]
        twice[n] = origin[n] + length * (2 * step + length * turn)
    return length
