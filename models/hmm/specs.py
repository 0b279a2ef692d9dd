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
    type : {"gaussian", "gmm", "student_t", "categorical", "poisson"}, default "gaussian"
        ``gmm`` is a mixture of Gaussians, ``categorical`` takes one column of codes from 0, and ``poisson``
        takes columns of counts.
    covariance_type : {"full", "diag", "tied", "spherical"}, default "diag"
        As in hmmlearn: ``tied`` shares one full matrix among the states or, for ``gmm``, among the
        components of each state. ``spherical`` suits only features that share a unit.
    n_features, n_symbols : int, optional
        Columns of X, and codes of a categorical X. Left out, they are read off the data, up to 10,000 codes.
    n_mix : int, optional
        Components in each state of a ``gmm``; 2 if left out.
    variance_floor : float, default 0.001
        No variance falls below this share of the feature's overall variance, which is measured by the
        mean absolute deviation so that one bad tick does not set it.

    Examples
    --------
    >>> from models import EmissionSpec
    >>> EmissionSpec(type="gmm", covariance_type="full").components
    2
    """

    type: Literal["gaussian", "gmm", "student_t", "categorical", "poisson"] = "gaussian"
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
    strategy : {"uniform", "random", "kmeans", "data_frequencies"}, default "kmeans"
        ``kmeans`` clusters the rows, by their values and by their recent level and spread, and starts
        with persistent states. ``data_frequencies`` counts the moves between those clusters instead.
        ``uniform`` cuts the data into equal shares and makes all moves equally likely. ``random`` draws
        centres and transitions at random.
    seed : int or None, default 0
        The same seed and data give the same fit. None draws a fresh one.
    n_starts : int, default 10
        Starts that race. Those that fall behind are dropped, and the best runs to convergence.

    Examples
    --------
    >>> from models import InitSpec, Topology
    >>> Topology(init=InitSpec(n_starts=30)).init
    InitSpec(strategy='kmeans', seed=0, n_starts=30)
    """

    strategy: Literal["uniform", "random", "kmeans", "data_frequencies"] = "kmeans"
    seed: NonNegativeInt | None = 0
    n_starts: PositiveInt = 10


@dataclass(frozen=True, kw_only=True, config=_CHECKED)
class FitSpec:
    """How EM runs.

    Parameters
    ----------
    algorithm : {"baum_welch"}, default "baum_welch"
        EM, accelerated by SQUAREM.
    n_iter : int, default 500
        Most steps of EM, each one pass over the data, from one start.
    tol : float, default 0.0001
        EM has converged when a round of three steps gains less log-likelihood than this, or its first step
        shows that it would.
    pseudo_count : float, default 0.01
        Added to the count of every allowed move, first state and symbol, so that none becomes impossible.
    stickiness : float, default 0.0
        Added to the count of every move from a state to itself: a prior, in days, that regimes last.

    Examples
    --------
    >>> from models import FitSpec, Topology
    >>> Topology(fit=FitSpec(pseudo_count=1, stickiness=50)).prior_moves.tolist()
    [[51.0, 1.0], [1.0, 51.0]]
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
    name : str, default "hmm"
        Shown in displays.
    n_states : int, default 2
        The number of hidden states.
    state_names : list of str, optional
        One name a state; ``state_0``, ``state_1``, ... if left out.
    emission : EmissionSpec, optional
        What the states emit; Gaussians if left out.
    allowed_transitions : list of (str, str), optional
        Every allowed (from, to) pair of names, self-loops included. None allows all.
    startprob : {"uniform", "first_state"} or list of float, default "uniform"
        EM's initial value for the first state. Zeros stay 0.
    init : InitSpec, optional
        Where EM starts.
    fit : FitSpec, optional
        How EM runs.
    order_by : {"variance", "mean"}, default "variance"
        Fitted states are sorted by this, rising, as far as `allowed_transitions` lets them swap, so that a
        name means the same after every refit. Categorical states go by mean code.
    order_feature : int, optional
        The column of X that they are sorted by; if left out, the sum over the standardised columns.
    transmat_prior_matrix : array-like of shape (K, K), optional
        A prior for each move: days added to its count, by from and to, on top of `FitSpec`'s.

    Examples
    --------
    >>> from models import Topology
    >>> moves = [("before", "before"), ("before", "after"), ("after", "after")]
    >>> Topology(state_names=["before", "after"], allowed_transitions=moves).allowed.tolist()
    [[True, True], [False, True]]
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
    transmat_prior_matrix: list[list[NonNegativeFloat]] | None = None

    def __post_init__(self) -> None:
        names = self.names
        if len(names) != self.n_states or len(set(names)) != self.n_states:
            raise ValueError(f"state_names must hold n_states={self.n_states} different names, not {names}")
        if unknown := {name for pair in self.allowed_transitions or () for name in pair} - set(names):
            raise ValueError(f"allowed_transitions names {sorted(unknown)}, but the states are {names}")
        leaving = {source for source, _ in self.allowed_transitions or ()}
        if self.allowed_transitions is not None and (
            stuck := [name for name in names if name not in leaving]
        ):
            raise ValueError(f"allowed_transitions gives {stuck} no next state; list self-loops too")
        if len(self.first_state) != self.n_states or abs(self.first_state.sum() - 1) > 1e-6:
            raise ValueError(f"startprob must hold n_states={self.n_states} probabilities that sum to 1")
        prior = self.transmat_prior_matrix
        if prior is not None and [len(row) for row in prior] != [self.n_states] * self.n_states:
            raise ValueError(f"transmat_prior_matrix must have n_states={self.n_states} rows and columns")

    @property
    def names(self) -> list[str]:
        """The states' names, given or not."""
        return [f"state_{k}" for k in range(self.n_states)] if self.state_names is None else self.state_names

    @property
    def allowed(self) -> Bools:
        """(K, K): whether the row's state may move to the column's."""
        if (pairs := self.allowed_transitions) is None:
            return np.ones((self.n_states, self.n_states), bool)
        return np.array([[(i, j) in pairs for j in self.names] for i in self.names])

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
        alike = self.fit.pseudo_count + self.fit.stickiness * np.eye(self.n_states)
        return self.allowed * (alike + (self.transmat_prior_matrix or 0))
