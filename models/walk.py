"""Walking forward: which fit serves which day, and what that fit may see."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.arrays import Dates, Ints
from models.bars import Bars
from models.protocol import Fit, Model, Refit, Rows


def refit_bars(dates: Dates, refit: Refit, periods_per_year: int) -> Ints:
    """For each bar, the bar on which its fit was made: the first of its period with a year behind it.

    Bars in the first year have no fit, and get -1.
    """
    days = dates.astype("datetime64[D]").astype(np.int64)
    months = dates.astype("datetime64[M]").astype(np.int64)
    period = {
        "daily": days,
        "weekly": (days + 3) // 7,  # day 0 was a Thursday
        "monthly": months,
        "quarterly": months // 3,
        "yearly": months // 12,
    }[refit]
    first = periods_per_year - 1
    fitted_on = np.maximum(np.searchsorted(period, period), first)
    fitted_on[:first] = -1
    return fitted_on


@dataclass(frozen=True)
class Segment:
    """The bars, by position, that get their rows from the fit made on bar `fitted_on`."""

    fitted_on: int
    days: Ints

    def train_start(self, model: Model, periods_per_year: int) -> int:
        if model.train_years is None:
            return 0
        return max(0, self.fitted_on + 1 - round(model.train_years * periods_per_year))

    def run(self, model: Model, bars: Bars) -> tuple[Fit, Rows]:
        """Fit, and give the rows from the segment's first day through its last."""
        first = self.train_start(model, bars.periods_per_year)
        training = bars[first : self.fitted_on + 1]
        last = int(self.days[-1])
        seen = training if last == self.fitted_on else bars[first : last + 1]
        fit = model.fit(training)
        return fit, fit.predict(seen, int(self.days[0]) - first)


def segments(days: Ints, fitted_on: Ints) -> list[Segment]:
    """Group ascending `days` by the bar on which each is fitted, leaving out those with no fit."""
    return [Segment(int(bar), days[fitted_on == bar]) for bar in np.unique(fitted_on[fitted_on >= 0])]


def walk_forward(
    model: Model, bars: Bars, since: str, refit: Refit | None = None
) -> Iterator[tuple[Ints, Rows]]:
    """Replay a model as a backfill does, giving each refit period's bar positions and rows."""
    days = np.flatnonzero(bars.dates >= np.datetime64(since))
    fitted_on = refit_bars(bars.dates, refit or model.refit, bars.periods_per_year)
    for segment in segments(days, fitted_on[days]):
        yield segment.days, segment.run(model, bars)[1]
