"""Stored prices and calendars, as the objects that the models work with."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from models.arrays import DAY, Dates
from models.bars import Bars
from models.core import calendars
from models.core.calendars import Calendar, build_calendar
from models.core.cleaning import clean
from models.core.quotes import PRICE_COLUMNS, Quotes
from tasks.prices import clock
from warehouse.store import calendars as calendar_days
from warehouse.store import histories, prices, symbols
from warehouse.tables import Connection

# Symbols read or written at once: about 25 MB of prices at twenty years each.
BATCH = 100


def read_quotes(
    con: Connection, names: Sequence[str], since: Sequence[date] | None = None
) -> dict[str, Quotes]:
    """The bars of the symbols that have any, each from its date in `since` if that is given."""
    return {symbol: Quotes(*rows) for symbol, rows in prices.read(con, names, PRICE_COLUMNS, since).items()}


def read_bars(
    con: Connection, names: Sequence[str], since: Sequence[date] | None = None
) -> Iterator[tuple[str, Quotes, Bars]]:
    """The quotes and cleaned bars of the symbols that have a usable one."""
    actions, markets = prices.read_actions(con, names), symbols.markets(con, names)
    for symbol, raw in read_quotes(con, names, since).items():
        if raw.usable.any():
            bars = clean(raw, actions[symbol]).bars
            yield symbol, raw, replace(bars, periods_per_year=markets[symbol].periods_per_year)


def zone_and_periods(con: Connection, calendar: str) -> tuple[str, int]:
    """Its time zone and periods per year. Working out an exchange's takes most of a second."""
    stored = histories.zone_and_periods(con, calendar)
    return stored or (calendars.timezone(calendar), calendars.periods_per_year(calendar))


def load_calendars(
    con: Connection, needs: Iterable[tuple[str, Dates]], store: bool = False
) -> dict[str, Calendar]:
    """Each named calendar, covering its ascending dates and today.

    Reading one is many times faster than building it. With `store`, stored days that fall short are extended.
    """
    spans: dict[str, tuple[np.datetime64, np.datetime64]] = {}
    for name, dates in needs:
        first, last = spans.get(name, (dates[0], clock.today()))
        spans[name] = min(first, dates[0]), max(last, dates[-1])
    found = {}
    for name, (first, last) in spans.items():
        calendar = Calendar(name, *calendar_days.read(con, name))
        start, end = calendars.span(first, last)
        if not len(calendar.days) or calendar.days[0] > start or calendar.days[-1] < end:
            calendar = _stored_anew(con, name, first, last) if store else build_calendar(name, first, last)
        found[name] = calendar
    return found


def set_markets(con: Connection, markets: Mapping[str, tuple[str, str | None]]) -> None:
    """Give existing symbols their calendar and, where it is known, their currency."""
    known = {name: zone_and_periods(con, name) for name in {name for name, _ in markets.values()}}
    rows = [
        symbols.Market(symbol, name, *known[name], currency) for symbol, (name, currency) in markets.items()
    ]
    symbols.set_markets(con, rows)


def _stored_anew(con: Connection, name: str, first: np.datetime64, last: np.datetime64) -> Calendar:
    start, end = calendars.span(first, last)
    start = min(start, np.datetime64(calendar_days.first_day(con, name)))
    # The last stored days need later sessions too.
    calendar = build_calendar(name, start, last + 93 * DAY)
    kept = (calendar.days >= start) & (calendar.days <= end)
    days = calendar.days[kept]
    columns = {
        "date": days,
        "is_session": calendar.is_session[kept],
        "holidays_known": calendar.holidays_known[kept],
        "close_at": calendar.close_at[kept],
        "next_session": calendar.session_after(days),
        "stale_at": calendar.stale_at(days),
    }
    calendar_days.replace(con, name, columns)
    return calendar
