"""A hidden Markov model with known parameters, and what can be inferred with it."""

from bisect import bisect
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from models.alignment import require_same_rows
from models.arrays import Floats, Ints
from models.hmm import log_space
from models.hmm.emissions import Emissions
from models.hmm.export import to_hmmlearn
from models.hmm.forward_backward import ForwardBackward
from models.hmm.inference import Inference, require_possible
from models.hmm.inputs import as_bounds, as_probabilities, as_series

# Covariates: one table, or for a factorial model one for each chain's name.
Drivers = ArrayLike | Mapping[str, ArrayLike | None]


class HMM:
    """A hidden Markov model with known parameters: K states, their moves and their emissions.

    After a fit on named columns, its methods match a data frame's columns by name. Plain arrays go by
    position. If X and Z are both pandas objects, they must have the same index.

    Parameters
    ----------
    startprob : array-like of shape (K,)
        The chance of each state on the first row.
    transmat : array-like of shape (K, K)
        The chance of each move. Rows are "from", and sum to 1.
    emissions : Mixture, Categorical or Poisson
        The distribution of the observations in each state.

    Attributes
    ----------
    n_states, n_mix : int
        K, and the components in each state.

    References
    ----------
    .. [1] Rabiner, L. R. (1989). "A tutorial on hidden Markov models and selected applications in speech
       recognition". Proceedings of the IEEE.

    Examples
    --------
    >>> from models import HMM, Categorical
    >>> model = HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], Categorical([[0.9, 0.1], [0.2, 0.8]]))
    >>> model.viterbi([1, 1, 0, 0, 0]).tolist()
    [1, 1, 0, 0, 0]
    """

    def __init__(self, startprob: ArrayLike, transmat: ArrayLike, emissions: Emissions) -> None:
        self.startprob = as_probabilities(startprob, "startprob", ndim=1)
        self.transmat = as_probabilities(transmat, "transmat", ndim=2)
        self.emissions = emissions
        self.n_states, self.n_mix = emissions.n_states, emissions.n_mix
        if self.startprob.shape != (self.n_states,) or self.transmat.shape != (self.n_states,) * 2:
            raise ValueError(f"startprob and transmat must have the {self.n_states} states of emissions")

    def filter(self, X: ArrayLike, Z: Drivers | None = None, *, lengths: ArrayLike | None = None) -> Floats:
        """Each state's probability, given that row and earlier ones. This does not look ahead.

        Parameters
        ----------
        X : array-like of shape (T, D) or (T,)
            Observations, oldest first, with NaN for missing cells.
        Z : array-like of shape (T, P) or (T,), optional
            Covariates, for a model that was fitted on some.
        lengths : array-like of int, optional
            Cuts the rows into independent sequences.

        Returns
        -------
        ndarray of shape (T, K)
        """
        return np.ascontiguousarray(self.infer(X, Z, lengths=lengths).filtered)

    def smooth(self, X: ArrayLike, Z: Drivers | None = None, *, lengths: ArrayLike | None = None) -> Floats:
        """Each state's probability, given all rows. This looks ahead.

        Parameters
        ----------
        X, Z, lengths
            As for `filter`.

        Returns
        -------
        ndarray of shape (T, K)
        """
        return np.ascontiguousarray(self.infer(X, Z, lengths=lengths).smoothed)

    def expect(
        self, X: ArrayLike, Z: Drivers | None = None, *, lengths: ArrayLike | None = None
    ) -> tuple[Floats, Floats]:
        """What `smooth` gives and the expected count of each move, from one pass. This looks ahead.

        Parameters
        ----------
        X, Z, lengths
            As for `filter`.

        Returns
        -------
        smoothed : ndarray of shape (T, K)
        moves : ndarray of shape (K, K)
        """
        inferred = self.infer(X, Z, lengths=lengths)
        return np.ascontiguousarray(inferred.smoothed), inferred.moves

    def infer(self, X: ArrayLike, Z: Drivers | None = None, *, lengths: ArrayLike | None = None) -> Inference:
        """What `score`, `filter` and `expect` give, from one pass.

        Parameters
        ----------
        X, Z, lengths
            As for `filter`.

        Returns
        -------
        Inference
            With `log_likelihood` and `filtered`, and with `smoothed` and `moves`, which look ahead.
        """
        return Inference(self.startprob, *self._prepare(X, Z, lengths))

    def viterbi(self, X: ArrayLike, Z: Drivers | None = None, *, lengths: ArrayLike | None = None) -> Ints:
        """The most likely path of states. This looks ahead.

        Parameters
        ----------
        X, Z, lengths
            As for `filter`.

        Returns
        -------
        ndarray of int, of shape (T,)
        """
        passes, matrices, log_density = self._prepare(X, Z, lengths)
        log_space.fold_in_start(self.startprob, passes.bounds, log_density)
        log_probability, path = log_space.viterbi(matrices, log_density, passes.bounds)
        require_possible(log_probability)
        return path

    def score(self, X: ArrayLike, Z: Drivers | None = None, *, lengths: ArrayLike | None = None) -> float:
        """The log-likelihood of X, in its own units.

        Parameters
        ----------
        X, Z, lengths
            As for `filter`.

        Returns
        -------
        float
            Minus infinity if X is impossible.
        """
        return self.infer(X, Z, lengths=lengths).log_likelihood

    def transition_matrices(self, Z: Drivers) -> Floats:
        """The matrix that each row of Z gives to the step from that row to the next. The last is tomorrow's.

        Parameters
        ----------
        Z : array-like of shape (T, P) or (T,)
            Covariates of any rows, old or new. A model without covariates refuses them: use its `transmat`.

        Returns
        -------
        ndarray of shape (T, K, K)
        """
        return self._by_row(Z, self._count_rows(Z)).copy()

    def sample(self, n: int, Z: Drivers | None = None, *, seed: int | None = None) -> tuple[Any, Ints]:
        """Simulate the model.

        Parameters
        ----------
        n : int
            The number of rows.
        Z : array-like of shape (n, P) or (n,), optional
            Covariates, for a model that was fitted on some.
        seed : int, optional
            The same seed gives the same rows.

        Returns
        -------
        observations : ndarray of shape (n, D)
        states : ndarray of int, of shape (n,)
        """
        if n < 1:
            raise ValueError(f"n must be at least 1, not {n}")
        rng = np.random.default_rng(seed)
        states = np.empty(n, dtype=np.int64)
        chances = self.startprob.cumsum()
        for t, (draw, matrix) in enumerate(
            zip(rng.random(n), self._by_row(Z, n).cumsum(axis=2), strict=True)
        ):
            states[t] = bisect(chances, draw * chances[-1])
            chances = matrix[states[t]]
        return self.emissions.sample(states, rng), states

    @cached_property
    def model(self) -> Any:
        """An hmmlearn estimator with the same parameters. None for Student-t emissions, which it lacks."""
        return to_hmmlearn(self.startprob, self.transmat, self.emissions)

    def _matrices(self, Z: Any, n_rows: int) -> Floats:
        """The transitions as `ForwardBackward` takes them."""
        if Z is not None:
            raise ValueError(
                "this model has one matrix, transmat, and takes no Z; fit_nhmm fits one that does"
            )
        return self.transmat.reshape(self.n_states, self.n_states, 1)

    def _by_row(self, Z: Drivers | None, n_rows: int) -> Floats:
        return np.broadcast_to(self._matrices(Z, n_rows).transpose(2, 0, 1), (n_rows, *self.transmat.shape))

    def _prepare(
        self, X: ArrayLike, Z: Drivers | None, lengths: ArrayLike | None
    ) -> tuple[ForwardBackward, Floats, Floats]:
        require_same_rows(X=X, Z=Z)
        passes, log_density = self._read(X, lengths)
        return passes, self._matrices(Z, log_density.shape[2]), log_density

    def _read(self, X: ArrayLike, lengths: ArrayLike | None) -> tuple[ForwardBackward, Floats]:
        log_density = self.emissions.log_density(X)
        bounds = as_bounds(lengths, log_density.shape[2])
        return ForwardBackward(self.n_states, self.n_mix, bounds), log_density

    def _count_rows(self, Z: Any) -> int:
        return as_series(Z, "Z").shape[1]
