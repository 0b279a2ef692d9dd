"""Trading calendars: which days are sessions, and when each day closes.

A calendar's name is an exchange's MIC, ``24/7``, ``24/5``, or a zone and a closing time such as
``Asia/Qatar 13:15``, which stands for every weekday there.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import time, timedelta
from functools import cache, cached_property
from typing import Any

import numpy as np

from models.arrays import DAY, Bools, Dates, Ints

ALWAYS_OPEN = "24/7"
WEEKDAYS = "24/5"
NEW_YORK = "XNYS"
# Exchanges' holiday rules are not applied before this day.
_FIRST_RULED_DAY = "1970-01-01"
# Where holidays are not known, this many sessions without a bar are no holiday. An exchange that has a calendar
# for other years may be shut for two weeks, as at the lunar new year.
_LONGER_THAN_A_HOLIDAY, _LONGER_THAN_AN_EXCHANGES_HOLIDAY = 3, 11
# Whatever the hour of the nightly, it has had its turn within a day of a close.
_GRACE = np.timedelta64(24, "h")


@dataclass(frozen=True)
class Calendar:
    """Consecutive days, sessions or not, with the time in UTC at which each closes or would close."""

    name: str
    days: Dates
    is_session: Bools
    holidays_known: Bools
    close_at: Dates

    @cached_property
    def sessions(self) -> Dates:
        return self.days[self.is_session]

    def closes(self, dates: Dates) -> Dates:
        return self.close_at[self._places(dates)]

    def session_after(self, dates: Dates, steps: int | Ints = 1) -> Dates:
        """The session that lies `steps` sessions after each date."""
        return self.sessions[latest_known(self.sessions, dates) + steps]

    def shortest_gap(self, dates: Dates) -> Ints:
        """The fewest missing sessions after each date that cannot be a holiday."""
        unknown = _LONGER_THAN_AN_EXCHANGES_HOLIDAY if _is_exchange(self.name) else _LONGER_THAN_A_HOLIDAY
        return np.where(self.holidays_known[self._places(self.session_after(dates))], 1, unknown)

    def stale_at(self, dates: Dates) -> Dates:
        """When a symbol whose newest bar has each date becomes stale."""
        return self.closes(self.session_after(dates, self.shortest_gap(dates))) + _GRACE

    def _places(self, dates: Dates) -> Ints:
        return (dates - self.days[0]).astype(np.int64)


def latest_known(known_at: Dates, times: Dates) -> Ints:
    """For each of the `times`, the place of the last of the ascending `known_at` up to it; -1 before the first."""
    # NumPy searches integers twice as fast as times.
    unit = np.result_type(known_at, times)
    known, wanted = (values.astype(unit, copy=False).view(np.int64) for values in (known_at, times))
    return np.searchsorted(known, wanted, side="right") - 1


def build_calendar(name: str, first: np.datetime64, last: np.datetime64) -> Calendar:
    """Cover `first` to well over a year past `last`. Where no holidays are known, weekdays serve."""
    return _build(name, *span(first, last))


def span(first: np.datetime64, last: np.datetime64) -> tuple[np.datetime64, np.datetime64]:
    """The days that a calendar covers: whole years and months, so that they seldom change."""
    start = (first - 31 * DAY).astype("datetime64[Y]")
    end = last.astype("datetime64[M]") + np.timedelta64(15, "M")
    return start.astype("datetime64[D]"), end.astype("datetime64[D]")


def timezone(name: str) -> str:
    return _usual_close(name)[0]


@cache
def periods_per_year(name: str) -> int:
    """Counted over ten fixed years, so that the figure never moves under stored rows."""
    calendar = _build(name, np.datetime64("2015-01-01"), np.datetime64("2024-12-31"))
    return round(len(calendar.sessions) / 10)


@cache
def _build(name: str, start: np.datetime64, end: np.datetime64) -> Calendar:
    import pandas as pd

    days = np.arange(start, end + DAY)
    is_session = np.full(len(days), True) if name == ALWAYS_OPEN else np.is_busday(days)
    ruled = np.full(len(days), name == ALWAYS_OPEN)
    zone, close = _usual_close(name)
    local = pd.DatetimeIndex(days) + close
    zoned = local.tz_localize(zone, ambiguous=np.full(len(days), False), nonexistent="shift_forward")
    close_at = zoned.to_numpy("datetime64[s]").copy()
    if _is_exchange(name):
        closes = _exchange(name).closes
        sessions = closes.index.to_numpy("datetime64[D]")
        ruled = (days >= sessions[0]) & (days <= sessions[-1])
        is_session[ruled] = np.isin(days[ruled], sessions)
        close_at[ruled & is_session] = closes.to_numpy("datetime64[s]")[
            (sessions >= start) & (sessions <= end)
        ]
    return Calendar(name, days, is_session, ruled, close_at)


def _is_exchange(name: str) -> bool:
    return name not in (ALWAYS_OPEN, WEEKDAYS) and " " not in name


def _usual_close(name: str) -> tuple[str, timedelta]:
    """The zone, and how long after its midnight an ordinary day closes."""
    if _is_exchange(name):
        exchange = _exchange(name)
        zone, close = str(exchange.tz), exchange.close_times[-1][1]
    elif " " in name:
        zone, text = name.split()
        close = time.fromisoformat(text)
    else:
        return "UTC", timedelta(days=1)
    return zone, timedelta(hours=close.hour, minutes=close.minute)


@cache
def _exchange(name: str) -> Any:
    import exchange_calendars
    import pandas as pd

    kind = type(exchange_calendars.get_calendar(name, start="2024-01-01", end="2024-02-01"))
    start, end = (
        pd.Timestamp(_FIRST_RULED_DAY),
        pd.Timestamp(year=pd.Timestamp.now().year + 3, month=12, day=31),
    )
    return kind(start=max(start, kind.bound_min() or start), end=min(end, kind.bound_max() or end))
