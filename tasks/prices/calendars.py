"""Trading calendars: which days are sessions, and when each day closes.

A calendar's name is an exchange's MIC, ``24/7``, ``24/5``, or a zone and a closing time such as
``Asia/Qatar 13:15``, which stands for every weekday there.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import time, timedelta
from functools import cache, cached_property
from typing import Any

import numpy as np

from models.arrays import Bools, Dates
from tasks.prices import clock
from warehouse.tables import Connection, append, column

ALWAYS_OPEN = "24/7"
WEEKDAYS = "24/5"
NEW_YORK = "XNYS"
# Exchanges' holiday rules are not applied before this day.
_FIRST_RULED_DAY = "1970-01-01"


@dataclass(frozen=True)
class Calendar:
    """Consecutive days, sessions or not, with the time in UTC at which each closes or would close."""

    name: str
    days: Dates
    is_session: Bools
    close_at: Dates

    @cached_property
    def sessions(self) -> Dates:
        return self.days[self.is_session]

    @property
    def shortest_gap(self) -> int:
        """The fewest missing sessions that count. With no list of holidays, one or two are taken for one."""
        return 1 if self.name == ALWAYS_OPEN or _is_exchange(self.name) else 3

    def closes(self, dates: Dates) -> Dates:
        return self.close_at[(dates - self.days[0]).astype(np.int64)]


def build_calendar(name: str, first: np.datetime64, last: np.datetime64) -> Calendar:
    """Cover `first` to over a year past `last` and today. Where no holidays are known, weekdays serve."""
    return _build(name, *_span(first, last))


def load_calendar(con: Connection, name: str, first: np.datetime64, last: np.datetime64) -> Calendar:
    """As `build_calendar`, but from the warehouse if it is there, which is many times faster."""
    return _stored(con, name, *_span(first, last)) or build_calendar(name, first, last)


def store_calendar(con: Connection, name: str, first: np.datetime64, last: np.datetime64) -> Calendar:
    """As `load_calendar`, and extend the stored days if they fall short."""
    if calendar := _stored(con, name, *_span(first, last)):
        return calendar
    import pyarrow as pa

    start, end = _span(first, last)
    removed = column(con, "DELETE FROM store.calendar_days WHERE calendar = ? RETURNING date", [name])
    start = np.array([start, *removed], "datetime64[D]").min()
    # The last stored day needs a next session too.
    calendar = _build(name, start, end + 31)
    kept = calendar.days <= end
    rows = {
        "calendar": pa.repeat(name, kept.sum()),
        "date": calendar.days[kept],
        "is_session": calendar.is_session[kept],
        "close_at": pa.array(calendar.close_at[kept], pa.timestamp("s", "UTC")),
        "next_session": calendar.sessions[np.searchsorted(calendar.sessions, calendar.days[kept], "right")],
    }
    append(con, "store.calendar_days", pa.table(rows))
    return calendar


def spans(series: Iterable[tuple[str, Dates]]) -> dict[str, tuple[np.datetime64, np.datetime64]]:
    """The first and last day that each calendar must cover, given each symbol's calendar and dates."""
    found: dict[str, tuple[np.datetime64, np.datetime64]] = {}
    for name, dates in series:
        first, last = found.get(name, (dates[0], dates[-1]))
        found[name] = min(first, dates[0]), max(last, dates[-1])
    return found


def timezone(name: str) -> str:
    return _usual_close(name)[0]


@cache
def periods_per_year(name: str) -> int:
    """Counted over ten fixed years, so that the figure never moves under stored rows."""
    calendar = _build(name, np.datetime64("2015-01-01"), np.datetime64("2024-12-31"))
    return round(len(calendar.sessions) / 10)


def _span(first: np.datetime64, last: np.datetime64) -> tuple[np.datetime64, np.datetime64]:
    """Whole years and months, so that a stored calendar is renewed once a month and not every night."""
    start = (first - 31).astype("datetime64[Y]")
    end = max(last, clock.today()).astype("datetime64[M]") + 15
    return start.astype("datetime64[D]"), end.astype("datetime64[D]")


def _stored(con: Connection, name: str, start: np.datetime64, end: np.datetime64) -> Calendar | None:
    query = """SELECT date, is_session, epoch(close_at)::BIGINT AS close_at FROM store.calendar_days
        WHERE calendar = ? ORDER BY date"""
    rows = con.execute(query, [name]).fetchnumpy()
    days = np.asarray(rows["date"]).astype("datetime64[D]")
    if not len(days) or days[0] > start or days[-1] < end:
        return None
    close_at = np.asarray(rows["close_at"]).astype("datetime64[s]")
    return Calendar(name, days, np.asarray(rows["is_session"]), close_at)


@cache
def _build(name: str, start: np.datetime64, end: np.datetime64) -> Calendar:
    import pandas as pd

    days = np.arange(start, end + 1)
    is_session = np.full(len(days), True) if name == ALWAYS_OPEN else np.is_busday(days)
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
    return Calendar(name, days, is_session, close_at)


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
