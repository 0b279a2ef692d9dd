"""An HMM whose hidden states are a ladder of volatility levels.

Baum-Welch spends its few states on the range's day-to-day swings, so they flicker, and the share of days
in the top one varies from fit to fit. Here the levels are laid out around a fixed definition of volatile,
and the moves between them are counted along the training bars' smoothed range.
"""

import numpy as np

from models.arrays import Floats, Ints
from models.bars import Bars
from models.features import daily_range, exponential_average, quarters
from models.hmm import HMM, EmissionSpec, Mixture, Topology
from models.hmm.training import EMISSION_PARTS
from models.regimes.observations import LOG_RANGE, MIN_DAYS, RETURN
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
_HALF_LIFE, _HALF_LIFE_OF_RETURNS = 3, 7  # an absolute return is a noisier range
_LEAST_DOF = 3  # nearer to 2, the variance is all in the far tails
_SHAPE_TOLERANCE = 0.001  # in log-likelihood
_PRIOR_DAYS = 5  # hold a level that was seldom visited in its place on the ladder
# For `clear_days`: the share of days above its edge, and the least share that it calls volatile.
_ANCHOR_SHARE, _LEAST_SHARE = 0.12, 0.08
_BLURRED_DAYS = 3


def fit_ladder(
    bars: Bars, observed: Floats, emission: EmissionSpec, volatile_share: float, train_years: float | None
) -> tuple[HMM, int]:
    """Fit to training `bars` and their `observed` (T, D). Gives the HMM and its number of parameters."""
    days = np.flatnonzero(np.isfinite(observed[:, RETURN]))
    ranges, half_life = _ranges(bars, observed)
    smoothed = _smoothed_log(ranges[_settled(bars, days, train_years)], half_life)
    surrounding = _smoothed_log(ranges[days], half_life, without_the_day=True)
    path, levels = _levels(smoothed, _edge(smoothed, volatile_share))
    hmm = HMM(
        np.full(_LEVELS, 1 / _LEVELS),
        _counted_moves(path),
        _emissions(observed.take(days, axis=0), surrounding, levels, emission),
    )
    return hmm, _LEVELS**2 + 2 * observed.shape[1] + (emission.type == "student_t")


def clear_days(bars: Bars, observed: Floats, train_years: float | None) -> Ints:
    """(T,): 0 on settled days that keep below the edge, 1 on those a level above it, and otherwise -1."""
    days = _settled(bars, np.flatnonzero(np.isfinite(observed[:, RETURN])), train_years)
    ranges, half_life = _ranges(bars, observed)
    smoothed = _smoothed_log(ranges[days], half_life)
    edge = _edge(smoothed, _ANCHOR_SHARE)
    # However uniform the history, its widest days are volatile: both regimes need days to learn from.
    low, high = np.minimum([edge, edge + _STEP], _quantiles(smoothed, 1 - _ANCHOR_SHARE, 1 - _LEAST_SHARE))
    # Smoothing blurs when a spell begins and ends, so the days around one are left to the fit.
    calm = np.convolve(smoothed >= low, np.ones(2 * _BLURRED_DAYS + 1), "same") == 0
    regimes = np.full(len(observed), -1)
    regimes[days] = np.where(calm, 0, np.where(smoothed > high, 1, -1))
    return regimes


def _settled(bars: Bars, days: Ints, train_years: float | None) -> Ints:
    """Those of the `days` in the whole quarters that every training window of this quarter holds.

    They alone say what is volatile, so that nightly refits do not keep moving it.
    """
    this = quarters(bars.dates[-1:])[0]
    first = this + 1 - int(4 * train_years) if train_years else quarters(bars.dates[:1])[0]
    starts = np.searchsorted(
        bars.dates, (3 * np.array([first, this])).astype("datetime64[M]").astype(bars.dates.dtype)
    )
    whole = days[slice(*np.searchsorted(days, starts))]
    return whole if len(whole) >= MIN_DAYS else days


def _ranges(bars: Bars, observed: Floats) -> tuple[Floats, int]:
    """Each day's range, or without those its absolute return, and the half-life that smooths it."""
    if observed.shape[1] > LOG_RANGE:
        return daily_range(bars), _HALF_LIFE
    return np.abs(observed[:, RETURN]), _HALF_LIFE_OF_RETURNS


def _smoothed_log(ranges: Floats, half_life: int, without_the_day: bool = False) -> Floats:
    """The log of the average of the training days' `ranges` on both sides of each."""
    forward, backward = exponential_average(np.column_stack([ranges, ranges[::-1]]), half_life).T
    if without_the_day:
        forward, backward = (np.append(each[0], each[:-1]) for each in (forward, backward))
    return np.log(np.maximum((forward + backward[::-1]) / 2, 1e-3 * ranges.mean()))


def _emissions(observed: Floats, surrounding: Floats, levels: Floats, emission: EmissionSpec) -> Mixture:
    """One shape of distribution, at each level's scale.

    It is measured against the `surrounding` days' log range: a day would explain away its own surprise.
    """
    drift = observed[:, RETURN].mean()
    shape = _shape((observed[:, RETURN] - drift) / np.exp(surrounding), emission)
    dof = None if shape.dof is None else np.full(_LEVELS, max(shape.dof[0], _LEAST_DOF))

    means = np.full((_LEVELS, observed.shape[1]), drift)
    scales = np.empty_like(means)
    scales[:, RETURN] = shape.covariances.item() * np.exp(2 * levels)
    if observed.shape[1] > LOG_RANGE:
        surprise = observed[:, LOG_RANGE] - surrounding
        surprise = surprise[np.isfinite(surprise)]
        means[:, LOG_RANGE] = levels + surprise.mean()
        scales[:, LOG_RANGE] = surprise.var() * (1 if dof is None else 1 - 2 / dof)
    return Mixture(
        np.ones((_LEVELS, 1)), means[:, None], scales[:, None, :, None] * np.eye(means.shape[1]), dof
    )


def _shape(values: Floats, emission: EmissionSpec) -> Mixture:
    """The likeliest single distribution of (T,) `values`. With one state, EM needs only the emissions' part."""
    part = EMISSION_PARTS[emission.type](Topology(n_states=1, emission=emission), values[None])
    every_day = np.ones((1, 1, len(values)))
    vector, before = part.initial(every_day), -np.inf
    while (log_likelihood := part.log_density(vector).sum()) > before + _SHAPE_TOLERANCE:
        before = log_likelihood
        part.update(vector, every_day)
    shape = part.emissions(vector, np.arange(1))
    assert isinstance(shape, Mixture)
    return shape


def _edge(log_range: Floats, volatile_share: float) -> float:
    """The log range from which a day is volatile."""
    quiet, usual, top = _quantiles(log_range, 0.25, 0.5, 1 - volatile_share)
    # The bounds keep a uniform history from being split, and a turbulent one from counting as calm.
    return float(min(max(top, usual + _STEP), quiet + np.log(2)))


def _quantiles(values: Floats, *levels: float) -> Floats:
    """As `np.quantile`, which takes four times as long."""
    return np.interp(np.multiply(levels, len(values) - 1), np.arange(len(values)), np.sort(values))


def _levels(log_range: Floats, threshold: float) -> tuple[Ints, Floats]:
    """Each day's level (T,), and each level's mean log range (K,)."""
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
