"""Emissions that are codes from 0 to S - 1, and their part in EM."""

import numpy as np
from numpy.typing import ArrayLike

from models.alignment import by_name
from models.arrays import Floats, Ints
from models.hmm.inputs import as_probabilities, as_series, count_codes
from models.hmm.specs import Topology

_TINY = 1e-12


class Categorical:
    """Emissions that are codes from 0 to S - 1.

    Parameters
    ----------
    probabilities : array-like of shape (K, S)
        The chance of each code in each state. Rows sum to 1.

    Attributes
    ----------
    n_states, n_symbols : int
        K and S.
    feature_names : list of str or None
        The name of the column that was fitted, if it had one.

    References
    ----------
    .. [1] Rabiner, L. R. (1989). "A tutorial on hidden Markov models and selected applications in speech
       recognition". Proceedings of the IEEE.

    Examples
    --------
    >>> from models import Categorical
    >>> emissions = Categorical([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]])
    >>> emissions.n_states, emissions.n_symbols
    (2, 3)
    """

    n_mix = 1
    feature_names: list[str] | None = None

    def __init__(self, probabilities: ArrayLike) -> None:
        self.probabilities = as_probabilities(probabilities, "probabilities", ndim=2)
        self.n_states, self.n_symbols = self.probabilities.shape

    def log_density(self, X: ArrayLike) -> Floats:
        """The log probability of each code in each state.

        Parameters
        ----------
        X : array-like of shape (T,) or (T, 1)
            Codes, with NaN for missing ones.

        Returns
        -------
        ndarray of shape (K, 1, T)
            0 where the code is missing.
        """
        series = as_series(by_name(X, self.feature_names, "X"), "X")
        return _look_up(self.probabilities, _codes(series, self.n_symbols))

    def sample(self, states: Ints, rng: np.random.Generator) -> Ints:
        """Draw one code from each of `states`.

        Parameters
        ----------
        states : ndarray of int, of shape (T,)
        rng : numpy.random.Generator

        Returns
        -------
        ndarray of int, of shape (T, 1)
        """
        return rng.multinomial(1, self.probabilities[states]).argmax(axis=1)[:, None]


class CategoricalEM:
    """The emissions' part in EM. Its vector holds the table of probabilities."""

    def __init__(self, topology: Topology, series: Floats) -> None:
        self.shape = topology.n_states, 1
        self._codes = _codes(series, topology.emission.n_symbols)
        self._n_symbols = topology.emission.n_symbols or count_codes(self._codes, "X")
        self._pseudo_count = topology.fit.pseudo_count
        self.features = (self._codes == np.unique(self._codes)[:, None]).astype(float)
        shape = topology.n_states, self._n_symbols
        self.parameters = {"probabilities": (shape, topology.n_states * (self._n_symbols - 1))}

    def initial(self, weights: Floats) -> Floats:
        vector = np.ones(len(weights) * self._n_symbols)
        # Clusters of codes hold no other code, and EM is slow to leave a table with near zeros.
        self.update(vector, weights + 0.2 * weights.mean(axis=2, keepdims=True))
        return vector

    def log_density(self, vector: Floats) -> Floats:
        return _look_up(self._table(vector), self._codes)

    def update(self, vector: Floats, weights: Floats) -> float:
        log_prior = self._pseudo_count * np.log(vector).sum()
        for row, days in zip(self._table(vector), weights[:, 0], strict=True):
            row[:] = np.bincount(self._codes + 1, days, self._n_symbols + 1)[1:] + self._pseudo_count
        self.constrain(vector)
        return log_prior

    def constrain(self, vector: Floats) -> None:
        table = self._table(np.maximum(vector, _TINY, out=vector))
        table /= table.sum(axis=1, keepdims=True)

    def freeze(self, name: str, values: Floats) -> Floats:
        return values

    def sort_keys(self, vector: Floats) -> Floats:
        return self._table(vector) @ np.arange(self._n_symbols)

    def emissions(self, vector: Floats, order: Ints) -> Categorical:
        return Categorical(self._table(vector)[order])

    def _table(self, vector: Floats) -> Floats:
        return vector.reshape(-1, self._n_symbols)


def _codes(series: Floats, n_symbols: int | None) -> Ints:
    """(T,): the codes, with -1 for a missing one."""
    observed = series[~np.isnan(series)]
    if len(series) != 1 or (observed != observed.round()).any() or (observed < 0).any():
        raise ValueError("X must be one column of whole numbers from 0 for categorical emissions")
    if n_symbols is not None and (observed >= n_symbols).any():
        raise ValueError(f"X holds code {observed.max():.0f}, but n_symbols={n_symbols} counts from 0")
    return np.where(np.isnan(series[0]), -1, series[0]).astype(np.int64)


def _look_up(table: Floats, codes: Ints) -> Floats:
    logs = np.zeros((len(table), 1, table.shape[1] + 1))
    with np.errstate(divide="ignore"):
        logs[:, 0, :-1] = np.log(table)
    return logs.take(codes, axis=2)
