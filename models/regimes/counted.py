"""A discrete HMM whose tables are counted, for when the states of the training days are known."""

import numpy as np
from numpy.typing import ArrayLike

from models.alignment import column_names, require_same_rows
from models.arrays import Ints
from models.hmm import HMM, Categorical
from models.hmm.inputs import count_codes
from models.regimes.tables import count_pairs, rows_to_one


def count_hmm(
    states: ArrayLike, observations: ArrayLike, *, n_symbols: int | None = None, smoothing: float = 1.0
) -> HMM:
    """Make a discrete HMM from known states, by counting its transition and emission tables.

    Parameters
    ----------
    states, observations : array-like of shape (T,)
        Codes from 0, or NaN where unknown. Two series must have the same index.
    n_symbols : int, optional
        The number of possible observations, if the highest may not have been seen. Needed past 10,000.
    smoothing : float, default 1.0
        Added to every count. Without it, a state that was never seen gets uniform rows.

    Returns
    -------
    HMM
        With `Categorical` emissions and a uniform start.

    References
    ----------
    .. [1] Rabiner, L. R. (1989). "A tutorial on hidden Markov models and selected applications in speech
       recognition". Proceedings of the IEEE.

    Examples
    --------
    >>> from models import count_hmm
    >>> counted = count_hmm(states=[0, 0, 0, 1, 1], observations=[0, 0, 1, 1, 1])
    >>> counted.emissions.probabilities.tolist()
    [[0.6, 0.4], [0.25, 0.75]]
    """
    require_same_rows(states=states, observations=observations)
    path, symbols = _codes(states, "states"), _codes(observations, "observations")
    if len(path) != len(symbols):
        raise ValueError(f"states has {len(path)} rows and observations has {len(symbols)}")
    if n_symbols is not None and n_symbols <= symbols.max():
        raise ValueError(f"n_symbols is {n_symbols}, but observations holds the code {symbols.max()}")
    if not 0 <= smoothing < np.inf:
        raise ValueError(f"smoothing must be zero or more, not {smoothing}")
    n_states = max(count_codes(path, "states"), 2)
    moves = count_pairs(path[:-1], path[1:], (n_states, n_states))
    emitted = count_pairs(path, symbols, (n_states, n_symbols or count_codes(symbols, "observations")))
    transmat, table = (rows_to_one(counts + max(smoothing, 1e-300)) for counts in (moves, emitted))
    emissions = Categorical(table)
    emissions.feature_names = column_names(observations)
    return HMM(np.full(n_states, 1 / n_states), transmat, emissions)


def _codes(values: ArrayLike, name: str) -> Ints:
    """With -1 for NaN."""
    codes = np.asarray(values, dtype=float)
    known = codes[~np.isnan(codes)]
    if (
        codes.ndim != 1
        or not known.size
        or not (np.isfinite(known) & (known >= 0) & (known == known.round())).all()
    ):
        raise ValueError(f"{name} must be one column of whole numbers from 0, with NaN where unknown")
    return np.where(np.isnan(codes), -1, codes).astype(np.int64)
