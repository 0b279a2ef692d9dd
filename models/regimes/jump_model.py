"""The statistical jump model: k-means with a penalty for each switch of cluster."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from models.alignment import by_name, column_names
from models.arrays import Bools, Floats, Ints
from models.regimes.jump_search import best_descent, best_path, path_costs
from models.regimes.labels import leads


@dataclass(frozen=True)
class FittedJumpModel:
    """Centres that minimise half the squared distance from each row to its own, plus `penalty` a switch.

    Attributes
    ----------
    centres : ndarray of shape (K, D)
        In rising order of the first feature. A state that no row is worth comes last, at infinity.
    loss : float
        That sum on the training rows.
    feature_names : list of str or None
        The names of the columns that were fitted. Later frames are matched by them.
    """

    centres: Floats
    penalty: float
    loss: float
    converged: bool
    feature_names: list[str] | None = None

    def decode_online(self, X: ArrayLike) -> Ints:
        """Each row's state on the best path that ends on that row. It reads no later row.

        Parameters
        ----------
        X : array-like of shape (T, D) or (T,)

        Returns
        -------
        ndarray of int, of shape (T,)
        """
        return self._path_costs(X).argmin(axis=0)

    def margins(self, X: ArrayLike, in_last: Bools | None = None) -> Floats:
        """How much cheaper the best path that ends in each state is than any other. It reads no later row.

        Parameters
        ----------
        X : array-like of shape (T, D) or (T,)
        in_last
            As for `decode`.

        Returns
        -------
        ndarray of shape (T, K)
            Above 0 only for the state that `decode_online` gives. Always finite.
        """
        costs = self._path_costs(X, in_last)
        # Beyond the penalty, a state is reached by switching, however far behind it is.
        return leads(-np.minimum(costs - costs.min(axis=0), 2 * self.penalty + 1)).T

    def decode(self, X: ArrayLike, in_last: Bools | None = None) -> Ints:
        """The best path through all rows. It looks ahead.

        Parameters
        ----------
        X : array-like of shape (T, D) or (T,)
        in_last : ndarray of bool, of shape (T,), optional
            Rows that are known to be in the last state.

        Returns
        -------
        ndarray of int, of shape (T,)
        """
        return best_path(self._path_costs(X, in_last), self.penalty)

    def _path_costs(self, X: ArrayLike, in_last: Bools | None = None) -> Floats:
        series = _checked(by_name(X, self.feature_names, "X"))
        n_features, n_rows = series.shape
        if n_features != self.centres.shape[1]:
            raise ValueError(f"X must have {self.centres.shape[1]} columns, not {n_features}")
        known = np.zeros(n_rows, bool) if in_last is None else np.asarray(in_last, bool)
        if known.shape != (n_rows,):
            raise ValueError(f"in_last must have one entry for each of X's {n_rows} rows")
        return path_costs(series, self.centres, float(self.penalty), known)


def fit_jump_model(
    X: ArrayLike, n_states: int = 2, *, penalty: float = 50.0, n_starts: int = 10, seed: int = 0
) -> FittedJumpModel:
    """Fit a statistical jump model, by alternating between the best path and its centres.

    Parameters
    ----------
    X : array-like of shape (T, D) or (T,)
        Finite features, oldest first. They should be standardised: `penalty` is in their squared units.
    n_states : int, default 2
        The number of clusters.
    penalty : float, default 50.0
        The cost of each switch. At 0 this is k-means.
    n_starts : int, default 10
        Starts, of which the best is kept.
    seed : int, default 0
        Draws the starts.

    Returns
    -------
    FittedJumpModel
        Its `centres`, with `decode_online` for states that do not look ahead and `decode` for ones that do.

    References
    ----------
    .. [1] Bemporad, A., Breschi, V., Piga, D. and Boyd, S. P. (2018). "Fitting jump models". Automatica.
    .. [2] Nystrup, P., Lindström, E. and Madsen, H. (2020). "Learning hidden Markov models with persistent
       states by penalizing jumps". Expert Systems with Applications.

    Examples
    --------
    >>> from models import fit_jump_model
    >>> X = [0, 0, 2, 0, 0, 3, 3, 3, 3]
    >>> fit_jump_model(X, penalty=2).decode(X).tolist()
    [0, 0, 0, 0, 0, 1, 1, 1, 1]
    """
    series = _checked(X)
    rows = series.T
    if not 1 <= n_states <= len(rows):
        raise ValueError(f"n_states must be from 1 to the {len(rows)} rows of X, not {n_states}")
    if not 0 <= penalty < np.inf:
        raise ValueError(f"penalty must be zero or more, not {penalty}")
    if n_starts < 1:
        raise ValueError(f"n_starts must be at least 1, not {n_starts}")
    # Starts are rows at given quantiles of the first feature, so one more row barely moves them.
    quantiles = (np.arange(n_states) + np.random.default_rng(seed).random((n_starts, n_states))) / n_states
    starts = rows[np.argsort(rows[:, 0])[(quantiles * len(rows)).astype(int)]]
    loss, centres, converged = best_descent(series, starts, float(penalty))
    return FittedJumpModel(
        centres[np.argsort(centres[:, 0])], float(penalty), loss, converged, column_names(X)
    )


def _checked(X: ArrayLike) -> Floats:
    """As (D, T), with the days side by side in memory."""
    rows = np.array(X, dtype=float, order="F")
    if rows.ndim not in (1, 2) or not rows.size or not np.isfinite(rows).all():
        raise ValueError("X must be a (T, D) or (T,) array of finite numbers")
    return rows.T.reshape(-1, len(rows))
