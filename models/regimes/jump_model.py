"""The statistical jump model: k-means with a penalty for each switch of cluster."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from models.alignment import by_name, column_names
from models.arrays import Bools, Floats, Ints
from models.regimes.labels import leads

_MAX_STEPS = 200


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
        return self._path_costs(X).argmin(axis=1)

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
        least = reduce(np.minimum, costs.T)[:, None]
        # Beyond the penalty, a state is reached by switching, however far behind it is.
        return leads(-np.minimum(costs - least, 2 * self.penalty + 1))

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
        return _best_path(self._path_costs(X, in_last), self.penalty)

    def _path_costs(self, X: ArrayLike, in_last: Bools | None = None) -> Floats:
        rows = _checked(by_name(X, self.feature_names, "X"))
        if rows.shape[1] != self.centres.shape[1]:
            raise ValueError(f"X must have {self.centres.shape[1]} columns, not {rows.shape[1]}")
        known = np.zeros(len(rows), bool) if in_last is None else np.asarray(in_last, bool)
        if known.shape != (len(rows),):
            raise ValueError(f"in_last must have one entry for each of X's {len(rows)} rows")
        return _path_costs(rows, self.centres, self.penalty, known)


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
    rows = _checked(X)
    if not 1 <= n_states <= len(rows):
        raise ValueError(f"n_states must be from 1 to the {len(rows)} rows of X, not {n_states}")
    if not 0 <= penalty < np.inf:
        raise ValueError(f"penalty must be zero or more, not {penalty}")
    if n_starts < 1:
        raise ValueError(f"n_starts must be at least 1, not {n_starts}")
    # Starts are rows at given quantiles of the first feature, so one more row barely moves them.
    quantiles = (np.arange(n_states) + np.random.default_rng(seed).random((n_starts, n_states))) / n_states
    starts = rows[np.argsort(rows[:, 0])[(quantiles * len(rows)).astype(int)]]
    loss, centres, converged = _best_descent(rows, starts, float(penalty))
    return FittedJumpModel(
        centres[np.argsort(centres[:, 0])], float(penalty), loss, converged, column_names(X)
    )


def _checked(X: ArrayLike) -> Floats:
    rows = np.array(X, dtype=float, order="C")
    if rows.ndim not in (1, 2) or not rows.size or not np.isfinite(rows).all():
        raise ValueError("X must be a (T, D) or (T,) array of finite numbers")
    return rows.reshape(len(rows), -1)


def _best_descent(rows: Floats, starts: Floats, penalty: float) -> tuple[float, Floats, bool]:
    """The least loss that any start comes to, its centres, and whether they stood still."""
    ends, visited, unknown = [], set(), np.zeros(len(rows), bool)
    for centres in starts:
        for step in range(1, _MAX_STEPS + 1):
            visited.add(here := centres.tobytes())
            costs = _path_costs(rows, centres, penalty, unknown)
            previous, centres = centres, _centres(rows, _best_path(costs, penalty), len(centres))
            # Centres that were visited before lead to an end that is already known.
            if centres.tobytes() in visited or step == _MAX_STEPS:
                ends.append((float(costs[-1].min()), previous, centres.tobytes() == here))
                break
    return min(ends, key=lambda end: (end[0], not end[2]))


@njit(cache=True, nogil=True)
def _path_costs(rows: Floats, centres: Floats, penalty: float, in_last: Bools) -> Floats:
    """(T, K): the least cost of a path that is in each state on each row."""
    costs = np.empty((len(rows), len(centres)))
    for state in range(len(centres)):
        for day in range(len(rows)):
            costs[day, state] = 0.0
        for feature in range(rows.shape[1]):
            centre = centres[state, feature]
            for day in range(len(rows)):
                costs[day, state] += 0.5 * (rows[day, feature] - centre) * (rows[day, feature] - centre)
    by_switching = 0.0
    for day in range(len(rows)):
        least = np.inf
        for state in range(len(centres)):
            cost = costs[day, state]
            if in_last[day]:
                cost = np.inf if state < len(centres) - 1 else 0.0
            if day:
                cost += min(costs[day - 1, state], by_switching)
            costs[day, state] = cost
            least = min(least, cost)
        by_switching = least + penalty
    return costs


@njit(cache=True, nogil=True)
def _best_path(costs: Floats, penalty: float) -> Ints:
    path, following = np.empty(len(costs), np.int64), 0
    for day in range(len(costs) - 1, -1, -1):
        # Most days keep the state of the next, and asking that first spares them the search.
        may_switch = day == len(costs) - 1
        for state in range(costs.shape[1]):
            may_switch |= costs[day, state] + penalty <= costs[day, following]
        if may_switch:
            stays, least = following if day < len(costs) - 1 else -1, np.inf
            for state in range(costs.shape[1]):
                cost = costs[day, state] + (0.0 if state == stays else penalty)
                if cost < least:
                    following, least = state, cost
        path[day] = following
    return path


@njit(cache=True, nogil=True)
def _centres(rows: Floats, path: Ints, n_states: int) -> Floats:
    centres, days = np.zeros((n_states, rows.shape[1])), np.zeros(n_states)
    first = 0
    for end in range(1, len(rows) + 1):
        if end == len(rows) or path[end] != path[first]:
            days[path[first]] += end - first
            for feature in range(rows.shape[1]):
                total = centres[path[first], feature]
                for day in range(np.uint64(first), np.uint64(end)):
                    total += rows[day, feature]
                centres[path[first], feature] = total
            first = end
    for state in range(n_states):
        for feature in range(rows.shape[1]):
            centres[state, feature] = centres[state, feature] / days[state] if days[state] else np.inf
    return centres
