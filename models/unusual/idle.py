"""Leaving out the days on which a price stood still, which a model would take for perfect calm."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from models.arrays import Bools, Ints
from models.bars import Bars
from models.features import UNCHANGED, trailing_mean
from models.protocol import Fit, Forecasts, Hindsight, Regimes, Rows, Summary, TransitionTable

HALT_BARS = 5
_QUARTER = 63

Part = TypeVar("Part", Regimes, Forecasts, Hindsight)


def unchanged(bars: Bars) -> Bools:
    """(T,): whether the close is the same as the one before."""
    return np.abs(bars.returns) <= UNCHANGED


def halted(bars: Bars) -> Bools:
    """(T,): unchanged closes from the fifth in a row, or among a quarter's bars that are mostly so."""
    still, result = np.flatnonzero(unchanged(bars)), np.zeros(len(bars), bool)
    for count, within in ((HALT_BARS, HALT_BARS), (_QUARTER // 2 + 1, _QUARTER)):
        last = still[count - 1 :]
        result[last[last - still[: len(last)] < within]] = True
    return result


@dataclass(frozen=True)
class SkippingFit(Fit):
    """A fit that never sees the `idle` days. Each of them repeats the row before it."""

    fit: Fit
    idle: Callable[[Bars], Bools]

    @classmethod
    def learn(cls, fit: Callable[[Bars], Fit], bars: Bars, idle: Callable[[Bars], Bools]) -> SkippingFit:
        return cls(fit(_without(bars, idle(bars))[0]), idle)

    def predict(self, bars: Bars, start: int) -> Rows:
        idle = self.idle(bars)
        kept, position = _without(bars, idle)
        rows = self.fit.predict(kept, int(position[start]))
        if kept is bars:
            return rows
        days = position[start:] - position[start]
        regimes = rows.regimes and _at(rows.regimes, days)
        if regimes and regimes.p_change is not None:
            # The fit looks five of its own days ahead, and only some of the next five sessions will be such.
            active = 1 - trailing_mean(idle.astype(float), _QUARTER)[start:]
            regimes = replace(regimes, p_change=regimes.p_change * active)
        return Rows(regimes, [_at(part, days) for part in rows.forecasts])

    def hindsight(self, bars: Bars) -> Hindsight | None:
        kept, position = _without(bars, self.idle(bars))
        path = self.fit.hindsight(kept)
        return path and _at(path, position)

    def summary(self) -> Summary:
        return self.fit.summary()

    def transition_table(self) -> TransitionTable | None:
        return self.fit.transition_table()


def _without(bars: Bars, idle: Bools) -> tuple[Bars, Ints]:
    """The other bars, and for each of the T the position among them of the latest one."""
    return (bars[~idle], np.cumsum(~idle) - 1) if idle.any() else (bars, np.arange(len(bars)))


def _at(part: Part, days: Ints) -> Part:
    arrays: dict[str, Any] = {name: v[days] for name, v in vars(part).items() if isinstance(v, np.ndarray)}
    return replace(part, **arrays)
