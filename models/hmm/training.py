"""One fit with a constant matrix: its checked data, the search, and which fitted state takes which name."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from models.alignment import by_name, column_names, require_same_rows
from models.arrays import Floats, Ints
from models.hmm.em import EM, Climb, EmissionPart, count_free, race
from models.hmm.emissions.categorical import CategoricalEM
from models.hmm.emissions.mixture_em import MixtureEM
from models.hmm.emissions.poisson import PoissonEM
from models.hmm.emissions.student_em import StudentEM
from models.hmm.fitted import FittedModel
from models.hmm.frozen import Frozen, FrozenEmissions, FrozenTransitions
from models.hmm.inputs import as_bounds, as_series
from models.hmm.known_states import as_states
from models.hmm.specs import Topology
from models.hmm.starts import draw_starts, rank_renamings, start_from, state_orders
from models.hmm.transitions import ConstantTransitions

EMISSION_PARTS: dict[str, Callable[[Topology, Floats], EmissionPart]] = {
    "gaussian": MixtureEM,
    "gmm": MixtureEM,
    "student_t": StudentEM,
    "categorical": CategoricalEM,
    "poisson": PoissonEM,
}


class Training:
    """The checked data of one fit, and EM's winning climb on it with a constant matrix."""

    def __init__(
        self,
        topology: Topology,
        X: ArrayLike,
        seed: int | None,
        lengths: ArrayLike | None,
        states: ArrayLike | None = None,
        frozen: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(topology, Topology):
            raise TypeError(f"topology must be a Topology, not {type(topology).__name__}")
        if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
            raise ValueError(f"seed must be a whole number from 0, not {seed!r}")
        require_same_rows(X=X, states=states)
        self._frozen = held = Frozen(frozen, topology.n_states)
        topology, X = held.narrow(topology), by_name(X, held.feature_names, "X")
        series = as_series(X, "X", columns=topology.emission.n_features)
        self.topology, self.X, self.lengths = topology, series.T, lengths
        self.feature_names = column_names(X)
        self.n_observations = int((~np.isnan(series)).any(axis=0).sum())
        if self.n_observations < (least := 2 * topology.n_states * topology.emission.components):
            raise ValueError(
                f"X has {self.n_observations} rows with data; this topology needs at least {least}"
            )
        if (topology.order_feature or 0) >= len(series):
            raise ValueError(f"order_feature is {topology.order_feature}, but X has {len(series)} columns")
        emissions = EMISSION_PARTS[topology.emission.type](topology, series)
        bounds = as_bounds(lengths, len(self.X))
        self.em = EM(
            topology,
            ConstantTransitions(topology) if held.transmat is None else FrozenTransitions(held.transmat),
            FrozenEmissions(emissions, held.emissions) if held.emissions else emissions,
            bounds,
            known=None if states is None else as_states(states, topology, bounds),
            fits_start=held.startprob is None,
        )
        self.rng = np.random.default_rng(topology.init.seed if seed is None else seed)

    @cached_property
    def climb(self) -> Climb:
        em, topology = self.em, self.topology
        starts, guided = draw_starts(em, topology, self.rng), self._guided_starts()
        climb = race(em, starts + guided, topology.fit)
        if not math.isfinite(climb.history[-1]):
            raise ValueError("X is impossible under the frozen parameters: every path has probability 0")
        if not self._given_chances:
            return climb
        # Those chances were meant for the states in their named order, whichever order would suit them better.
        order = _lowest_first(em.emissions.sort_keys(em.split(climb.vector)[2]), self._traits([]))
        if (order == np.arange(len(order))).all():
            return climb
        _, weights, moves = em.expect(climb.vector)
        return race(em, [start_from(em, topology, weights, moves[..., 0], order), *guided], topology.fit)

    def _guided_starts(self) -> list[Floats]:
        """What is said of single states traps EM in the order that it starts in, so a fit without it seeks them."""
        em, topology = self.em, self.topology
        if topology.allowed.all() and not (self._frozen.emissions or self._given_chances):
            return []
        unbound = replace(topology, allowed_transitions=None, startprob="uniform", transmat_prior_matrix=None)
        free = Training(unbound, self.X, int(self.rng.integers(2**32)), self.lengths)
        _, weights, moves = free.em.expect(free.climb.vector)
        if isinstance(em.emissions, FrozenEmissions):
            order = em.emissions.match(weights)
        elif topology.allowed.all():
            order = free.order(free.em.split(free.climb.vector)[2])
        else:
            order = rank_renamings(moves[..., 0], topology.allowed)[0].argsort()
        return [start_from(em, topology, weights, moves[..., 0], order)]

    def order(self, emitting: Floats) -> Ints:
        """The fitted state that takes each of the topology's names."""
        known, states = self.em.known, np.arange(self.topology.n_states)
        if known is not None and (known == states[:, None]).any(axis=1).all():
            return states
        return _lowest_first(self.em.emissions.sort_keys(emitting), self._traits(self._given_chances))

    def fitted(self) -> FittedModel:
        start, moving, emitting = self.em.split(self.climb.vector)
        order = self.order(emitting)
        transmat = moving.reshape(len(order), -1)[np.ix_(order, order)]
        emissions = self.em.emissions.emissions(emitting, order)
        return FittedModel(start[order], transmat, emissions, self, self.climb, self.n_parameters)

    @property
    def n_parameters(self) -> int:
        """Each row of the matrix sums to 1, and so do the first state's probabilities."""
        topology, frozen = self.topology, self._frozen
        n_moves = np.count_nonzero(topology.allowed) - topology.n_states if frozen.transmat is None else 0
        n_starts = np.count_nonzero(topology.first_state) - 1 if frozen.startprob is None else 0
        return int(n_moves + n_starts) + count_free(self.em.emissions)

    @property
    def _given_chances(self) -> list[Floats]:
        """What the caller said of single moves and first states, each (K, K)."""
        prior, start = self.topology.transmat_prior_matrix, self._frozen.startprob
        given = prior, self._frozen.transmat, None if start is None else np.diag(start)
        return [np.array(each) for each in given if each is not None]

    def _traits(self, chances: list[Floats]) -> Floats:
        """(K, K, n): all that tells the states apart before the fit, and so limits how they may be sorted."""
        traits, states = [self.topology.allowed, *chances], np.arange(self.topology.n_states)
        if self.em.known is not None:
            traits.append(np.diag((states[:, None] == self.em.known).any(axis=1) * (states + 1)))
        if isinstance(self.em.emissions, FrozenEmissions):
            for values in self.em.emissions.values.values():
                traits += map(np.diag, values.reshape(len(states), -1).T)
        return np.stack(traits, axis=2, dtype=float)


def _lowest_first(keys: Floats, traits: Floats) -> Ints:
    """Of the orders that leave the states' `traits` as they are, the one that puts low keys first."""
    rising = keys.argsort(kind="stable")
    if (traits[np.ix_(rising, rising)] == traits).all():
        return rising
    orders = state_orders(len(keys))
    _, kinds = np.unique(traits.reshape(-1, traits.shape[2]), axis=0, return_inverse=True)
    kinds = kinds.reshape(len(keys), -1)
    symmetries = orders[(kinds[orders[:, :, None], orders[:, None, :]] == kinds).all(axis=(1, 2))]
    return min(symmetries, key=lambda order: keys[order].tolist())
