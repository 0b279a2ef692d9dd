"""Regimes from the statistical jump model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from models.arrays import Bools, Floats, Ints
from models.bars import Bars
from models.features import daily_range, exponential_average, filled
from models.protocol import Fit, Hindsight, Model, Regimes, Rows, Summary, TransitionTable
from models.regimes.hidden_model import RegimeCount
from models.regimes.observations import LOG_RANGE, RETURN, training_observations
from models.regimes.tables import chances_of, count_pairs, full_table, nullable, regime_names
from models.unusual.fitting import fit_regimes

if TYPE_CHECKING:
    from models.regimes.jump_model import FittedJumpModel

_CLIP = 3  # standard deviations; without it one crash gets a regime to itself


class Jump(Model):
    """Statistical jump model on the averaged range and downside deviation, decoded online.

    It clusters days as k-means does, with a cost for each switch, and gives labels without probabilities.

    Parameters
    ----------
    n_states : int, default 2
        Number of regimes, 2 to 5.
    penalty : float, default 50.0
        Cost of a switch, in squared standard deviations.
    n_starts : int, default 6
        Starts, of which the best is kept.
    train_years : float or None, default 10
        Years of bars that a fit learns from.
    refit : str, default "quarterly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Bars, Jump
    >>> bars = Bars.from_frame(sp500.load())
    >>> fit = Jump().fit(bars[:2400])
    >>> rank = fit.predict(bars[:2460], start=2399).regimes.rank
    >>> str(bars.dates[2459]), fit.summary().regimes[rank[-1]]
    ('2008-10-13', 'volatile')

    References
    ----------
    .. [1] Bemporad, A., Breschi, V., Piga, D. and Boyd, S. P. (2018). Fitting jump models. Automatica 96.
    .. [2] Nystrup, P., Lindström, E. and Madsen, H. (2020). Learning hidden Markov models with persistent
       states by penalizing jumps. Expert Systems with Applications 150.
    """

    version = 2
    labels_regimes: ClassVar[bool] = True

    n_states: RegimeCount = Field(2, description="Number of regimes, 2 to 5.")
    penalty: float = Field(50.0, ge=0, description="Cost of a switch, in squared standard deviations.")
    n_starts: int = Field(6, ge=1, le=100, description="Starts, of which the best is kept.")

    def fit(self, bars: Bars) -> Fit:
        return fit_regimes(self._fit, bars, self.n_states, probabilities=False)

    def _fit(self, bars: Bars) -> Fit:
        from models.regimes.jump_model import fit_jump_model

        observed = training_observations(bars, use_range=True)
        features = _features(bars)
        scaler = _Scaler.learn(features)
        rows = scaler.apply(features)
        model = fit_jump_model(rows, self.n_states, penalty=self.penalty, n_starts=self.n_starts)
        return JumpFit(model, scaler, bars, rows, model.decode(rows), observed)


def _features(bars: Bars) -> Floats:
    """(T, 3), the range first, which orders the regimes."""
    ranges, falls = filled(daily_range(bars)), np.fmin(bars.returns, 0)
    slow = exponential_average(np.column_stack([ranges, falls**2]), 3)
    return np.array([slow[:, 0], exponential_average(ranges, 1), np.sqrt(slow[:, 1])]).T


@dataclass(frozen=True)
class _Scaler:
    ceiling: Floats
    mean: Floats
    sd: Floats

    @classmethod
    def learn(cls, features: Floats) -> _Scaler:
        ceiling = features.mean(axis=0) + _CLIP * features.std(axis=0)
        clipped = np.minimum(features, ceiling)
        return cls(ceiling, clipped.mean(axis=0), np.maximum(clipped.std(axis=0), 1e-9))

    def apply(self, features: Floats) -> Floats:
        return (np.minimum(features, self.ceiling) - self.mean) / self.sd


@dataclass(frozen=True)
class JumpFit(Fit):
    """The model, with its `training` bars: their scaled `rows`, best `path` and `observed` returns and ranges."""

    model: FittedJumpModel
    scaler: _Scaler
    training: Bars
    rows: Floats
    path: Ints
    observed: Floats

    def predict(self, bars: Bars, start: int) -> Rows:
        from models.regimes.changes import change_chances

        margins = self.model.margins(*self._read(bars))
        rank = margins[start:].argmax(axis=1)
        return Rows(Regimes(rank, p_change=change_chances(margins, rank, len(self.path))))

    def hindsight(self, bars: Bars) -> Hindsight:
        return Hindsight(self.model.decode(*self._read(bars)))

    def summary(self) -> Summary:
        ranks = np.flatnonzero(days := np.bincount(self.path))
        mean_returns, volatilities = self._by_rank(self.observed[:, RETURN], ranks)
        modes = {
            "rank": ranks,
            "share": days[ranks] / len(self.path),
            "mean_return": nullable(mean_returns),
            "volatility": nullable(volatilities),
        }
        if self.observed.shape[1] > LOG_RANGE:
            modes["daily_range"] = nullable(np.exp(self._by_rank(self.observed[:, LOG_RANGE], ranks)[0]))
        parameters = {"p_stay": np.diag(chances_of(self._counts)), "modes": modes}
        return Summary(regime_names(len(self._counts)), parameters, converged=self.model.converged)

    def transition_table(self) -> TransitionTable:
        return full_table(regime_names(len(self._counts)), self._counts, chances_of(self._counts))

    def _read(self, bars: Bars) -> tuple[Floats, Bools]:
        from models.regimes.crashes import after_crash

        rows = self.rows if bars is self.training else self.scaler.apply(_features(bars))
        return rows, after_crash(bars.returns)

    def _by_rank(self, values: Floats, ranks: Ints) -> Floats:
        """(2, ranks): the mean and standard deviation of the training days' `values`; NaN where there are none."""
        groups = (values[(self.path == rank) & np.isfinite(values)] for rank in ranks)
        return np.array([(each.mean(), each.std()) if len(each) else (np.nan, np.nan) for each in groups]).T

    @cached_property
    def _counts(self) -> Floats:
        size = len(self.model.centres)
        return count_pairs(self.path[:-1], self.path[1:], (size, size))
