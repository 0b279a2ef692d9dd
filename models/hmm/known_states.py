"""States that the caller knows on some days, or on all."""

import math

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats, Ints
from models.hmm import log_space
from models.hmm.specs import Topology

UNKNOWN = -1


def as_states(states: ArrayLike, topology: Topology, bounds: Ints) -> Ints:
    """(T,): the known states as indices, checked against the topology."""
    values = states if isinstance(states, np.ndarray) else np.asarray(states, dtype=object)
    if values.shape not in ((bounds[-1],), (bounds[-1], 1)):
        raise ValueError(
            f"states must have one entry for each of X's {bounds[-1]} rows, not shape {values.shape}"
        )
    names = topology.names
    known = _indices(values.ravel(), names)
    if UNKNOWN not in known and (absent := [name for k, name in enumerate(names) if k not in known]):
        raise ValueError(
            f"states gives every row a state and none to {absent}, so nothing can be learnt of it"
        )
    if topology.allowed.all() and topology.first_state.all():
        return known

    possible = log_mask(known, len(names))
    log_space.fold_in_start(topology.first_state, bounds, possible)
    if not math.isfinite(log_space.viterbi(topology.allowed[..., None].astype(float), possible, bounds)[0]):
        raise ValueError(
            "states begins where startprob is 0, or needs a move that allowed_transitions forbids"
        )
    return known


def _indices(values: np.ndarray, names: list[str]) -> Ints:
    if values.dtype.kind == "i" and values.min() >= UNKNOWN and values.max() < len(names):
        return values.astype(np.int64)
    import pandas as pd

    indices = {UNKNOWN: UNKNOWN} | {key: k for k, name in enumerate(names) for key in (k, name)}
    rows, kinds = pd.factorize(values.astype(object))
    if strange := [kind for kind in kinds if kind not in indices]:
        raise ValueError(
            f"states holds {strange[0]!r}, but takes the names {names}, their positions from 0, "
            "and -1 or NaN where unknown"
        )
    return np.array([*(indices[kind] for kind in kinds), UNKNOWN])[rows]


def log_mask(known: Ints, n_states: int) -> Floats:
    """(K, 1, T): added to the log densities, it rules out every other state on a day whose state is known."""
    return np.where((known == UNKNOWN) | (known == np.arange(n_states)[:, None, None]), 0.0, -np.inf)


def nearest_known(known: Ints, n_states: int) -> Ints | None:
    """(T,): the state of each day's nearest known day. None unless every state, and a third of the days, are known."""
    days = np.flatnonzero(known != UNKNOWN)
    if 3 * len(days) < len(known) or not np.bincount(known[days], minlength=n_states).all():
        return None
    return known[days].repeat(np.diff(np.concatenate(([0], (days[:-1] + days[1:]) // 2 + 1, [len(known)]))))


def follow(clusters: Ints, known: Ints, n_states: int) -> Ints:
    """Rename the clusters after the known states that they overlap, and correct them where those are known."""
    from scipy.optimize import linear_sum_assignment

    overlaps = np.zeros((n_states, n_states + 1))
    np.add.at(overlaps, (clusters, known), 1)
    names = linear_sum_assignment(overlaps[:, :UNKNOWN], maximize=True)[1]
    return np.where(known == UNKNOWN, names[clusters], known)
