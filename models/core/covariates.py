"""Other symbols and series, as they were known at each moment."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from models.arrays import DAY, Dates, Floats
from models.core.calendars import Calendar, latest_known
from models.core.cleaning import clean
from models.core.markets import is_yield
from models.core.quotes import CLOSE, Quotes

TRANSFORMS = ("change", "log_change")
# A symbol's close stands in for this many of its sessions, and a model's row waits as long for the next.
CARRIED_SESSIONS = 5
# The value of a series stands for this many of its usual periods, and this many days more.
CARRIED_PERIODS, CARRIED_DAYS = 2, 7
_RECENT_PERIODS = 12


@dataclass(frozen=True)
class Covariate:
    """A value that changes at ascending times in UTC, and counts as unknown once it has expired.

    `awaited` is when the next value is due, if rows are to wait for it. A series that `is_behind` its source
    may lack values that came out after its newest.
    """

    known_at: Dates
    values: Floats
    expires: Dates
    is_series: bool
    awaited: np.datetime64 | None = None
    is_behind: bool = False

    def at(self, times: Dates) -> Floats:
        latest = latest_known(self.known_at, times)
        return np.where((latest >= 0) & (times <= self.expires[latest]), self.values[latest], np.nan)

    def ready(self, times: Dates) -> int:
        """How many of the ascending `times` wait for nothing. A value that is long overdue is given up."""
        if self.is_behind:
            return max(int(np.searchsorted(times, self.known_at[-1], "right")), len(times) - CARRIED_SESSIONS)
        if self.awaited is None or times[-1] > self.expires[-1]:
            return len(times)
        return int(np.searchsorted(times, self.awaited))


def split_name(name: str) -> tuple[str, str | None]:
    """The symbol and the transform in a name such as ``CPI:change``."""
    symbol, _, transform = name.rpartition(":")
    return (symbol, transform.lower()) if symbol and transform.lower() in TRANSFORMS else (name, None)


def of_prices(name: str, quotes: Quotes, calendar: Calendar) -> Covariate | None:
    """None if there is no usable bar. A yield is taken as quoted, whatever its sign."""
    symbol, transform = split_name(name)
    if is_yield(symbol):
        dates, values = quotes.dates, quotes.values[CLOSE]
    else:
        bars = clean(quotes).bars
        dates, values = bars.dates, bars.close
    if not len(dates):
        return None
    return Covariate(
        calendar.closes(dates),
        _transformed(values, np.append(np.nan, values[:-1]), transform),
        calendar.closes(calendar.session_after(dates, CARRIED_SESSIONS)),
        is_series=is_yield(symbol) or transform is not None,
        awaited=calendar.closes(calendar.session_after(quotes.dates[-1:]))[0],
    )


def of_series(name: str, dates: Dates, known_at: Dates, values: Floats, is_behind: bool = False) -> Covariate:
    """At each moment, the newest date's value and the one before it, each in its latest revision by then."""
    order = np.lexsort((dates, known_at))
    known_at = known_at[order].astype("datetime64[s]")
    days: list[int] = []
    latest: dict[int, float] = {}
    steps = []
    born, period = 0, 1.0
    for step, (day, value) in enumerate(
        zip(dates[order].astype(np.int64).tolist(), values[order].tolist(), strict=True)
    ):
        if day not in latest:
            days.insert(bisect_left(days, day), day)
            if day == days[-1]:
                born = step
            recent = days[-_RECENT_PERIODS - 1 :]
            period = median([b - a for a, b in pairwise(recent)] or [1])
        latest[day] = value
        steps.append((latest[days[-1]], latest[days[-2]] if len(days) > 1 else np.nan, born, period))
    newest, before, births, periods = np.array(steps).T
    lifetime = np.ceil(CARRIED_PERIODS * periods + CARRIED_DAYS).astype(int) * DAY
    values = _transformed(newest, before, split_name(name)[1])
    expires = known_at[births.astype(int)] + lifetime
    return Covariate(known_at, values, expires, is_series=True, is_behind=is_behind)


def is_daily(dates: Dates) -> bool:
    """Whether most of the ascending `dates` are no more than a long weekend apart."""
    return len(dates) > 1 and bool(np.median(np.diff(dates).astype(np.int64)) < 5)


def end_of_day(dates: Dates, lag: int = 0) -> Dates:
    """When a value counts as known that came out at an unknown hour, `lag` days after its date."""
    return dates.astype("datetime64[D]") + (lag + 1) * DAY - np.timedelta64(1, "s")


def _transformed(values: Floats, before: Floats, transform: str | None) -> Floats:
    if transform == "log_change":
        return np.log(np.where(values > 0, values, np.nan) / np.where(before > 0, before, np.nan))
    return values - before if transform else values
