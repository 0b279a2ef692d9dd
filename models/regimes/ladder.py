"""An HMM whose hidden states are a ladder of volatility levels.

Baum-Welch spends its few states on the range's day-to-day swings, so they flicker, and the share of days
in the top one varies from fit to fit. Here the levels are laid out around a fixed definition of volatile,
and the moves between them are counted along the training bars' smoothed range.
"""

import numpy as np

from models.arrays import Floats, Ints
from models.bars import Bars
from models.features import daily_range, exponential_average
from models.hmm import HMM, EmissionSpec, FitSpec, InitSpec, Mixture, Topology, fit_hmm
from models.regimes.observations import LOG_RANGE, RETURN
from models.regimes.tables import count_pairs, rows_to_one

# The regime of each level, by the number of regimes.
RANKS = {
    2: (0, 0, 0, 0, 1, 1, 1),
    3: (0, 0, 1, 1, 2, 2, 2),
    4: (0, 0, 1, 2, 3, 3, 3),
    5: (0, 0, 1, 2, 3, 4, 4),
}
_LEVELS, _FIRST_VOLATILE = 7, 4
_STEP = np.log(1.25)  # between the ranges of neighbouring levels
_HALF_LIFE = 3
_PRIOR_DAYS = 5  # hold a level that was seldom visited in its place on the ladder


def fit_ladder(
    bars: Bars, observed: Floats, emission: EmissionSpec, volatile_share: float
) -> tuple[HMM, int]:
    """Fit to training `bars` and their `observed` (T, D). Gives the HMM and its number of parameters."""
    has_return = np.isfinite(observed[:, RETURN])
    observed = observed[has_return]
    path, levels = _levels(_smoothed_log_range(daily_range(bars)[has_return]), volatile_share)

    # Every level has the same shape of distribution, at its own scale.
    scale, shift = np.ones((_LEVELS, observed.shape[1])), np.zeros((_LEVELS, observed.shape[1]))
    scale[:, RETURN] = np.exp(levels)
    shift[:, RETURN] = observed[:, RETURN].mean()
    shift[:, LOG_RANGE:] = levels[:, None]
    topology = Topology(n_states=1, emission=emission, init=InitSpec(n_starts=1), fit=FitSpec(tol=0.01))
    shape = fit_hmm(topology, (observed - shift[path]) / scale[path])
    unit = shape.emissions
    assert isinstance(unit, Mixture)
    shift[:, LOG_RANGE:] += unit.means[0, 0, LOG_RANGE:]
    emissions = Mixture(
        np.ones((_LEVELS, 1)),
        shift[:, None],
        unit.covariances * scale[:, None, :, None] * scale[:, None, None, :],
        None if unit.dof is None else np.repeat(unit.dof, _LEVELS),
    )
    hmm = HMM(np.full(_LEVELS, 1 / _LEVELS), _counted_moves(path), emissions)
    return hmm, shape.n_parameters + _LEVELS**2


def _smoothed_log_range(ranges: Floats) -> Floats:
    """Centred on each training day, which may see the training days after it."""
    both_ways = exponential_average(np.column_stack([ranges, ranges[::-1]]), _HALF_LIFE)
    smoothed = (both_ways[:, 0] + both_ways[::-1, 1]) / 2
    return np.log(np.maximum(smoothed, 1e-3 * smoothed.mean()))


def _levels(log_range: Floats, volatile_share: float) -> tuple[Ints, Floats]:
    """Each day's level (T,), and each level's mean log range (K,)."""
    quiet, usual, top = np.quantile(log_range, [0.25, 0.5, 1 - volatile_share])
    # The bounds keep a uniform history from being split, and a turbulent one from counting as calm.
    threshold = min(max(top, usual + _STEP), quiet + np.log(2))
    steps = np.floor((log_range - threshold) / _STEP).astype(np.int64)
    path = np.clip(steps + _FIRST_VOLATILE, 0, _LEVELS - 1)
    middles = threshold + _STEP * (np.arange(_LEVELS) - _FIRST_VOLATILE + 0.5)
    days, totals = np.bincount(path, minlength=_LEVELS), np.bincount(path, log_range, _LEVELS)
    return path, (totals + _PRIOR_DAYS * middles) / (days + _PRIOR_DAYS)


def _counted_moves(path: Ints) -> Floats:
    counts = count_pairs(path[:-1], path[1:], (_LEVELS, _LEVELS))
    # A smoothed path never leaps, but markets do: each further level is a tenth as likely.
    distance = np.abs(np.subtract.outer(np.arange(_LEVELS), np.arange(_LEVELS)))
    return rows_to_one(counts + _PRIOR_DAYS * 0.1**distance)
