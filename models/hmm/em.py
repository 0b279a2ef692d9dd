"""Expectation-maximisation, accelerated, with several starts in a race.

All parameters travel as one vector: the first state's probabilities, the transitions' part, then the
emissions' part. That lets the acceleration treat every model alike.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

from models.arrays import Floats, Ints
from models.hmm.emissions import Emissions
from models.hmm.forward_backward import ForwardBackward
from models.hmm.kernels import kernel
from models.hmm.known_states import log_mask
from models.hmm.specs import FitSpec, Topology

# A start stays in the race while this many rounds at its present pace would put it this far ahead. Mixtures
# often cross a plateau before their best optimum, so ranking the starts early would lose it.
_PATIENCE = 30
_WORTHWHILE_LEAD = 0.5
_LEAP_GROWTH = 4.0
_MOST_HALVINGS = 8


class Part(Protocol):
    """What EM asks of emissions and transitions alike. Each sees only its own stretch of the vector."""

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

    @property
    def parameters(self) -> Mapping[str, tuple[tuple[int, ...], int]]:
        """In the vector's order: each parameter's name, its shape, and how many of its numbers are free."""

    def freeze(self, name: str, values: Floats) -> Floats:
        """Prepare to fit the rest around these values of a parameter, and give them as the vector holds them."""

    def initial(self, weights: Floats) -> Floats:
        """A vector for these shares of each day, (K, M, T). They come from clustering `features`, (F, T)."""

    def log_density(self, vector: Floats) -> Floats:
        """(K, M, T), as `ForwardBackward` takes it. `update` gets each component's probability likewise."""

    def sort_keys(self, vector: Floats) -> Floats:
        """(K,): the states are named in rising order of these."""

    def emissions(self, vector: Floats, order: Ints) -> Emissions:
        """The distributions in the data's units, with the states in this order."""


def count_free(emissions: EmissionPart) -> int:
    """The free parameters, as BIC counts them."""
    return sum(n_free for _, n_free in emissions.parameters.values())


class EM:
    """One model on one set of sequences. `known`, (T,), holds the state of each day that has a known one."""

    def __init__(
        self,
        topology: Topology,
        transitions: TransitionPart,
        emissions: EmissionPart,
        bounds: Ints,
        known: Ints | None = None,
        fits_start: bool = True,
    ) -> None:
        self.known, self._fits_start = known, fits_start
        self._mask = None if known is None else log_mask(known, topology.n_states)
        self.transitions, self.emissions, self.bounds = transitions, emissions, bounds
        self._passes = ForwardBackward(*emissions.shape, bounds)
        self._n_states = topology.n_states
        self._first_state_prior = topology.fit.pseudo_count * (topology.first_state > 0)

    def split(self, vector: Floats) -> tuple[Floats, Floats, Floats]:
        """Views of the first state's probabilities, the transitions' part and the emissions' part."""
        end = self._n_states + self.transitions.size
        return vector[: self._n_states], vector[self._n_states : end], vector[end:]

    def expect(self, vector: Floats) -> tuple[float, Floats, Floats]:
        """What `ForwardBackward.smooth` gives for these parameters."""
        return self._expect(*self.split(vector))

    def _expect(self, start: Floats, moving: Floats, emitting: Floats) -> tuple[float, Floats, Floats]:
        log_density = self.emissions.log_density(emitting)
        if self._mask is not None:
            log_density += self._mask
        return self._passes.smooth(start, self.transitions.matrices(moving), log_density)

    def step(self, vector: Floats) -> tuple[float, Floats]:
        """The objective at `vector`, which is log-likelihood plus log prior, and EM's next vector."""
        improved = vector.copy()
        start, moving, emitting = self.split(improved)
        objective, weights, moves = self._expect(start, moving, emitting)
        if not math.isfinite(objective):
            return -math.inf, vector
        if self._fits_start:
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
    pace
        What the last round gained.
    """

    def __init__(self, em: EM, vector: Floats, spec: FitSpec) -> None:
        self._em, self._tol, self._passes_left = em, spec.tol, spec.n_iter
        objective, self._next = em.step(vector)
        self.vector, self.history = vector, [objective]
        self.pace, self.converged = math.inf, False
        self._longest_leap = _LEAP_GROWTH

    @property
    def finished(self) -> bool:
        return self.converged or self._passes_left == 0

    def advance(self) -> None:
        """One round: a step of EM, a leap, and a step that settles the leap."""
        before, origin = self.history[-1], self.vector
        self._step()
        # The two steps and the longest leap would gain at most about this much.
        if (most := (self.history[-1] - before) * (2 * self._longest_leap + 2)) <= self._tol:
            self.pace, self.converged = most, self._passes_left > 0
            return
        length, leap = self._em.extrapolate(origin, self.vector, self._next, self._longest_leap)
        if not self._try(leap):
            self._longest_leap = max(length / _LEAP_GROWTH, 1.0)
        elif length == self._longest_leap:
            self._longest_leap *= _LEAP_GROWTH
        self._step()
        self.pace = self.history[-1] - before
        self.converged = self.pace <= self._tol and self._passes_left > 0

    def _step(self) -> None:
        # Newton updates, of logits and of tails, point uphill but can overshoot.
        for _ in range(_MOST_HALVINGS):
            if self._try(self._next):
                return
            self._next = (self.vector + self._next) / 2

    def _try(self, vector: Floats) -> bool:
        if self._passes_left == 0:
            return False
        self._passes_left -= 1
        objective, following = self._em.step(vector)
        if better := objective >= self.history[-1]:
            self.vector, self._next = vector, following
            self.history.append(objective)
        return better


def race(em: EM, starts: Sequence[Floats], spec: FitSpec) -> Climb:
    """Advance the starts round by round, dropping each once it is too slow to overtake the leader."""
    running = [Climb(em, start, spec) for start in starts]
    leader = running[0]
    while running:
        for climb in running:
            climb.advance()
        leader = max([leader, *running], key=lambda climb: climb.history[-1])
        target = leader.history[-1] + _WORTHWHILE_LEAD
        running = [
            climb
            for climb in running
            if not climb.finished and (climb is leader or climb.history[-1] + _PATIENCE * climb.pace > target)
        ]
    return leader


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
