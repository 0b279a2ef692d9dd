"""What to fit: the states, the moves allowed between them, what they emit, and how to search."""

from dataclasses import field
from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from pydantic.dataclasses import dataclass

from models.arrays import Bools, Floats

_CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True, kw_only=True, config=_CHECKED)
class EmissionSpec:
    """The distribution of the observations in each state.

    Parameters
    ----------
    type
        ``gaussian``, ``gmm`` (a mixture of Gaussians), ``student_t`` or ``categorical``.
    covariance_type
        As in hmmlearn: ``tied`` shares one full matrix among the states or, for ``gmm``, among the
        components of each state. ``spherical`` suits only features that share a unit.
    n_features, n_symbols
        Columns of X, and codes of a categorical X. Left out, they are read off the data.
    n_mix
        Components in each state of a ``gmm``; 2 if left out.
    variance_floor
        No variance falls below this share of the feature's overall variance, which is measured by the
        mean absolute deviation so that one bad tick does not set it.
    """

    type: Literal["gaussian", "gmm", "student_t", "categorical"] = "gaussian"
    covariance_type: Literal["full", "diag", "tied", "spherical"] = "diag"
    n_features: PositiveInt | None = None
    n_mix: PositiveInt | None = None
    n_symbols: PositiveInt | None = None
    variance_floor: Annotated[float, Field(ge=1e-10, lt=1)] = 1e-3

    def __post_init__(self) -> None:
        if self.type != "gmm" and self.n_mix not in (None, 1):
            raise ValueError(f"n_mix={self.n_mix} needs type='gmm', not {self.type!r}")
        if self.type != "categorical" and self.n_symbols is not None:
            raise ValueError(f"n_symbols needs type='categorical', not {self.type!r}")

    @property
    def components(self) -> int:
        """Components in each state."""
        return self.n_mix or (2 if self.type == "gmm" else 1)


@dataclass(frozen=True, kw_only=True, config=_CHECKED)
class InitSpec:
    """Where EM starts.

    Parameters
    ----------
    strategy
        ``kmeans`` clusters the rows, by their values and by their recent level and spread, and starts
        with persistent states. ``data_frequencies`` counts the moves between those clusters instead.
        ``uniform`` cuts the data into equal shares and makes all moves equally likely. ``random`` draws
        centres and transitions at random.
    seed
        The same seed and data give the same fit. None draws a fresh one.
    n_starts
        Starts that race. Those that fall behind are dropped, and the best runs to convergence.
    """

    strategy: Literal["uniform", "random", "kmeans", "data_frequencies"] = "kmeans"
    seed: NonNegativeInt | None = 0
    n_starts: PositiveInt = 10


@dataclass(frozen=True, kw_only=True, config=_CHECKED)
class FitSpec:
    """How EM runs.

    Parameters
    ----------
    n_iter
        Most steps of EM, each one pass over the data, from one start.
    tol
        EM has converged when a round of three steps gains less log-likelihood than this.
    pseudo_count
        Added to the count of every allowed move, first state and symbol, so that none becomes impossible.
    stickiness
        Added to the count of every move from a state to itself: a prior, in days, that regimes last.
    """

    algorithm: Literal["baum_welch"] = "baum_welch"
    n_iter: PositiveInt = 500
    tol: NonNegativeFloat = 1e-4
    pseudo_count: NonNegativeFloat = 0.01
    stickiness: NonNegativeFloat = 0.0


@dataclass(frozen=True, kw_only=True, config=_CHECKED)
class Topology:
    """A hidden Markov model before it has seen data.

    Parameters
    ----------
    state_names
        One name a state; ``state_0``, ``state_1``, ... if left out.
    allowed_transitions
        Every allowed (from, to) pair of names, self-loops included. None allows all.
    startprob
        EM's initial value for the first state: ``uniform``, ``first_state`` or probabilities. Zeros stay 0.
    order_by, order_feature
        Fitted states are sorted by rising ``variance`` or ``mean``, as far as `allowed_transitions` lets
        them swap, so that a name means the same after every refit. The key is column `order_feature` of X
        or, if that is None, the sum over the standardised columns. Categorical states go by mean code.
    """

    name: str = "hmm"
    n_states: PositiveInt = 2
    state_names: list[str] | None = None
    emission: EmissionSpec = field(default_factory=EmissionSpec)
    allowed_transitions: list[tuple[str, str]] | None = None
    startprob: Literal["uniform", "first_state"] | list[NonNegativeFloat] = "uniform"
    init: InitSpec = field(default_factory=InitSpec)
    fit: FitSpec = field(default_factory=FitSpec)
    order_by: Literal["variance", "mean"] = "variance"
    order_feature: NonNegativeInt | None = None

    def __post_init__(self) -> None:
        names = self.names
        if len(names) != self.n_states or len(set(names)) != self.n_states:
            raise ValueError(f"state_names must hold n_states={self.n_states} different names, not {names}")
        if unknown := {name for pair in self.allowed_transitions or () for name in pair} - set(names):
            raise ValueError(f"allowed_transitions names {sorted(unknown)}, but the states are {names}")
        if stuck := [name for name, row in zip(names, self.allowed, strict=True) if not row.any()]:
            raise ValueError(f"allowed_transitions gives {stuck} no next state; list self-loops too")
        if len(self.first_state) != self.n_states or abs(self.first_state.sum() - 1) > 1e-6:
            raise ValueError(f"startprob must hold n_states={self.n_states} probabilities that sum to 1")

    @property
    def names(self) -> list[str]:
        """The states' names, given or not."""
        return [f"state_{k}" for k in range(self.n_states)] if self.state_names is None else self.state_names

    @property
    def allowed(self) -> Bools:
        """(K, K): whether the row's state may move to the column's."""
        names, pairs = self.names, self.allowed_transitions
        return np.array([[pairs is None or (i, j) in pairs for j in names] for i in names])

    @property
    def first_state(self) -> Floats:
        """(K,): `startprob` as probabilities."""
        if self.startprob == "uniform":
            return np.full(self.n_states, 1 / self.n_states)
        if self.startprob == "first_state":
            return np.eye(self.n_states)[0]
        return np.array(self.startprob)

    @property
    def prior_moves(self) -> Floats:
        """(K, K): the pseudo-counts of the moves."""
        return self.allowed * (self.fit.pseudo_count + self.fit.stickiness * np.eye(self.n_states))
