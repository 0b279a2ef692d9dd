"""The jump model's loops, over D features `series` (D, T) and K `centres` (K, D)."""

import numpy as np
from numba import njit

from models.arrays import Bools, Floats, Ints

_MAX_STEPS = 200


def best_descent(series: Floats, starts: Floats, penalty: float) -> tuple[float, Floats, bool]:
    """The least loss that any of the starting centres come to, those centres, and whether they stood still."""
    ends, visited, unknown = [], set(), np.zeros(series.shape[1], bool)
    for centres in np.ascontiguousarray(starts):
        for step in range(1, _MAX_STEPS + 1):
            visited.add(here := centres.tobytes())
            costs = path_costs(series, centres, penalty, unknown)
            previous, centres = centres, _centres(series, best_path(costs, penalty), len(centres))
            # Centres that were visited before lead to an end that is already known.
            if centres.tobytes() in visited or step == _MAX_STEPS:
                ends.append((float(costs[:, -1].min()), previous, centres.tobytes() == here))
                break
    return min(ends, key=lambda end: (end[0], not end[2]))


@njit(cache=True, nogil=True)
def path_costs(series: Floats, centres: Floats, penalty: float, in_last: Bools) -> Floats:
    """(K, T): the least cost of a path that is in each state on each day."""
    n_states, n_days = len(centres), len(in_last)
    costs = np.empty((n_states, n_days))
    for state in range(n_states):
        for day in range(n_days):
            costs[state, day] = 0.0
        for feature in range(len(series)):
            centre = centres[state, feature]
            for day in range(n_days):
                costs[state, day] += 0.5 * (series[feature, day] - centre) * (series[feature, day] - centre)
        if_in_last = np.inf if state < n_states - 1 else 0.0
        for day in range(n_days):
            costs[state, day] = if_in_last if in_last[day] else costs[state, day]
    for day in range(n_days - 1):
        least = costs[0, day]
        for state in range(1, n_states):
            least = min(least, costs[state, day])
        for state in range(n_states):
            costs[state, day + 1] += min(costs[state, day], least + penalty)
    return costs


@njit(cache=True, nogil=True)
def best_path(costs: Floats, penalty: float) -> Ints:
    n_states, n_days = costs.shape
    path, following = np.empty(n_days, np.int64), -1
    for day in range(n_days - 1, -1, -1):
        # Most days keep the state of the next, and asking that first spares them the search.
        may_switch = following < 0
        for state in range(n_states):
            may_switch |= costs[state, day] + penalty <= costs[following, day]
        if may_switch:
            stays, least = following, np.inf
            for state in range(n_states):
                cost = costs[state, day] + (0.0 if state == stays else penalty)
                if cost < least or state == 0:
                    following, least = state, cost
        path[day] = following
    return path


@njit(cache=True, nogil=True)
def _centres(series: Floats, path: Ints, n_states: int) -> Floats:
    """Each state's mean, or infinity if it has no days. It is summed spell by spell."""
    centres, days = np.zeros((n_states, len(series))), np.zeros(n_states)
    first = 0
    for end in range(1, len(path) + 1):
        if end == len(path) or path[end] != path[first]:
            days[path[first]] += end - first
            for feature in range(len(series)):
                total = centres[path[first], feature]
                for day in range(np.uint64(first), np.uint64(end)):
                    total += series[feature, day]
                centres[path[first], feature] = total
            first = end
    for state in range(n_states):
        for feature in range(len(series)):
            centres[state, feature] = centres[state, feature] / days[state] if days[state] else np.inf
    return centres
