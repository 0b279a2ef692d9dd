"""Bull and bear markets."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from models.arrays import Bools, Floats, Ints
from models.bars import Bars
from models.features import UNCHANGED, exponential_average, filled
from models.protocol import Fit, Hindsight, Model, Regimes, Rows, Summary, TransitionTable
from models.regimes.tables import chances_of, count_pairs, full_table
from models.unusual.extremes import EXTREME_MOVE, tamed

NAMES = ("bull", "bear", "crisis")
# In years. Stress is the volatility of the first half-life over that of the second.
_LATELY, _USUALLY = 15 / 252, 3.0
# A quiet fall is more often a pause, so it must go further: by this much for each unit of stress below 1, up to 1.
_DOUBT_OF_QUIET = 4
_CRISIS_BEGINS, _CRISIS_ENDS = 1.5, 1.2


class Trend(Model):
    """Bull and bear, from the recent return in standard errors.

    A bear market begins when that score falls below ``-threshold``, or further if the fall is a quiet one, and
    ends when it rises above `threshold`.

    Parameters
    ----------
    n_states : int, default 2
        With 3, a bear market is a `crisis` while its volatility is far above the usual.
    half_life : float, default 2.0
        Of the average return, in months.
    threshold : float, default 0.5
        In standard errors.
    train_years : float or None, default 10
        Years of bars that a fit learns from.
    refit : str, default "quarterly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Trend, replay
    >>> rows = replay(Trend(n_states=3), sp500.load(), since="2007-06-01", until="2008-10-31")
    >>> rows.regimes["regime"].iloc[[0, -1]].tolist()
    ['bull', 'crisis']

    References
    ----------
    .. [1] Moskowitz, T. J., Ooi, Y. H. and Pedersen, L. H. (2012). Time series momentum. Journal of Financial
       Economics 104(2).
    .. [2] Pagan, A. R. and Sossounov, K. A. (2003). A simple framework for analysing bull and bear markets.
       Journal of Applied Econometrics 18(1).
    """

    labels_regimes: ClassVar[bool] = True

    n_states: int = Field(2, ge=2, le=3, description="2 for bull and bear; 3 adds crisis.")
    half_life: float = Field(2.0, ge=0.25, le=24, description="Of the average return, in months.")
    threshold: float = Field(
        0.5, ge=0, le=3, description="Standard errors of that average that change the label."
    )

    def fit(self, bars: Bars) -> Fit:
        rank, margins = _labels(self, bars)
        counts = count_pairs(rank[:-1], rank[1:], (self.n_states, self.n_states))
        return TrendFit(self, bars, (rank, margins), counts)


@dataclass(frozen=True)
class TrendFit(Fit):
    """The rule, with its `training` bars, their `_labels`, and the `counts` of moves between those."""

    model: Trend
    training: Bars
    labels: tuple[Ints, Floats]
    counts: Floats

    def predict(self, bars: Bars, start: int) -> Rows:
        from models.regimes.changes import change_chances

        rank, margins = self._read(bars)
        rank = rank[start:].copy()
        return Rows(Regimes(rank, p_change=change_chances(margins, rank, len(self.training))))

    def hindsight(self, bars: Bars) -> Hindsight:
        """Each change moves back to the peak or trough that it followed."""
        rank, _ = self._read(bars)
        falling, turn = rank > 0, 0
        for day in np.flatnonzero(np.diff(falling)) + 1:
            closes = bars.close[turn:day]
            turn += 1 + int(closes.argmax() if rank[day] else closes.argmin())
            falling[turn:day] = falling[day]
        return Hindsight(np.where(falling, np.maximum(rank, 1), 0))

    def summary(self) -> Summary:
        return Summary(NAMES[: self.model.n_states], {"p_stay": np.diag(chances_of(self.counts))})

    def transition_table(self) -> TransitionTable:
        return full_table(NAMES[: self.model.n_states], self.counts, chances_of(self.counts))

    def _read(self, bars: Bars) -> tuple[Ints, Floats]:
        return self.labels if bars is self.training else _labels(self.model, bars)


def _labels(model: Trend, bars: Bars) -> tuple[Ints, Floats]:
    """(T,) ranks, and (T, R) margins: how far each regime would be from ending, if it held."""
    score, stress = _score_and_stress(bars, model.half_life * bars.periods_per_year / 12)
    bull = score + model.threshold + np.clip(_DOUBT_OF_QUIET * (1 - stress), 0, 1)
    bear = model.threshold - score
    falling = _between(bull < 0, bear < 0)
    if model.n_states == 2:
        return falling.astype(np.int64), np.array([bull, bear]).T
    orderly, panic = _CRISIS_BEGINS - stress, stress - _CRISIS_ENDS
    rank = falling * (1 + _between(orderly < 0, panic < 0))
    return rank, np.array([bull, np.minimum(bear, orderly), np.minimum(bear, panic)]).T


def _score_and_stress(bars: Bars, half_life: float) -> tuple[Floats, Floats]:
    """A bad tick and its way back cancel in the average return, and must not swell the volatility for years."""
    returns = filled(bars.returns).clip(-EXTREME_MOVE, EXTREME_MOVE)
    squares, year = filled(tamed(bars).returns) ** 2 + UNCHANGED**2, bars.periods_per_year
    own, lately, usually = (
        np.sqrt(exponential_average(squares, days)) for days in (half_life, _LATELY * year, _USUALLY * year)
    )
    # An exponential average is as noisy as the mean of this many days.
    days = 2 * half_life / np.log(2)
    return exponential_average(returns, half_life) * np.sqrt(days) / own, lately / usually


def _between(begins: Bools, ends: Bools) -> Bools:
    """True from each day that `begins` until the next that `ends`."""
    days = np.arange(1, len(begins) + 1)
    return np.maximum.accumulate(days * begins) > np.maximum.accumulate(days * ends)
