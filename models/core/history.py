"""All that is needed to walk a model over one scope: its data, its calendar and what it still waits for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic

import numpy as np

from models.arrays import Bools, Dates, Floats, Ints
from models.bars import Bars, Need
from models.core.calendars import Calendar, latest_known
from models.core.covariates import CARRIED_SESSIONS, Covariate
from models.protocol import AnyModel, Data

# A needed column's ascending dates, and its values.
NeededRows = tuple[Dates, Floats]
MEMBERS = "members"
_NEVER = np.datetime64("NaT", "D")


@dataclass(frozen=True)
class History(Generic[Data]):
    """`waits` holds, for each input that is late, the first day that lacks it and the reason that users read.

    `refused` holds, under each such reason, the days that get no row because a holding cannot be counted.
    A portfolio does not wait for a member's bars up to its `excused_through`.
    """

    data: Data
    calendar: Calendar
    waits: Mapping[str | Need, tuple[int, str]] = field(default_factory=dict)
    refused: Mapping[str, Bools] = field(default_factory=dict)
    excused_through: np.datetime64 = _NEVER

    def allows(self, days: Ints) -> Bools:
        return np.asarray(~np.any([np.zeros(len(self.data), bool), *self.refused.values()], axis=0)[days])

    def waiting(self, day: int, reason: str) -> History[Data]:
        """With a portfolio's rows held back from `day` on."""
        wait = min((day, reason), self.waits.get(MEMBERS, (day, reason)))
        return replace(self, waits={**self.waits, MEMBERS: wait})

    def refusing(self, days: Bools, reason: str) -> History[Data]:
        if not days.any():
            return self
        history = replace(self, refused={**self.refused, reason: days})
        return history.waiting(len(np.trim_zeros(~days, "b")), reason) if days[-1] else history

    def ready(self, model: AnyModel) -> tuple[int, str | None]:
        """How many leading days the model can be given now, and why not all of them."""
        days, per_year = len(self.data), self.data.periods_per_year
        if days < per_year:
            return 0, f"needs a year of bars ({per_year}) and has {days}"
        inputs: list[str | Need] = [MEMBERS, *model.other_symbols(), *model.needs()]
        waits = [self.waits[name] for name in inputs if name in self.waits]
        return min(waits) if waits else (days, None)

    def with_covariates(self, covariates: Mapping[str, Covariate | None]) -> History[Data]:
        """None stands for a covariate that has no values at all."""
        dates, closes = self.data.dates, self.calendar.closes(self.data.dates)
        others, waits = {}, dict(self.waits)
        for name, covariate in covariates.items():
            others[name] = covariate.at(closes) if covariate else np.full(len(dates), np.nan)
            if not covariate:
                waits[name] = 0, f"there are no values of {name}"
            elif (ready := covariate.ready(closes)) < len(dates):
                waits[name] = ready, f"waiting for the bar of {name} for {dates[ready]}"
        series = frozenset(
            name for name, covariate in covariates.items() if covariate and covariate.is_series
        )
        return replace(self, data=replace(self.data, others=others, series=series), waits=waits)


def with_needed(history: History[Bars], rows: Iterable[tuple[Need, NeededRows | None]]) -> History[Bars]:
    """Add other models' rows. Where one has only just fallen behind, the days that it lacks wait for it."""
    dates = history.data.dates
    needed, waits = {}, dict(history.waits)
    for need, found in rows:
        needed[need] = np.full(len(dates), np.nan)
        if found:
            latest = latest_known(dates, found[0])
            has_bar = dates[latest] == found[0]
            days = latest[has_bar]
            needed[need][days] = found[1][has_bar]
            if len(days) and 0 < len(dates) - (ready := int(days[-1]) + 1) <= CARRIED_SESSIONS:
                waits[need] = ready, f"waiting for the row of {need.model} for {dates[ready]}"
    return History(replace(history.data, needed=needed), history.calendar, waits)


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + " and others" * (len(names) > 3)
