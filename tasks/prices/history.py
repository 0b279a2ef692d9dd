"""Handing stored prices to the models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Dates, Floats
from models.bars import Bars
from tasks.prices.actions import read_actions
from tasks.prices.calendars import Calendar, load_calendar, spans
from tasks.prices.cleaning import clean
from tasks.prices.markets import stored_calendars
from tasks.prices.quotes import read_quotes
from warehouse.tables import Connection


@dataclass(frozen=True)
class History:
    """All that the engine needs to know of one symbol.

    Attributes
    ----------
    bars
        Cleaned, on the dates of `store.days`.
    sessions
        The calendar's sessions, from the first bar to over a year past the last.
    ready
        For each symbol in ``bars.others``, how many leading bars are not waiting for a bar of its.
    """

    bars: Bars
    sessions: Dates
    ready: Mapping[str, int]


def load_histories(con: Connection, symbols: Sequence[str], others: Sequence[str] = ()) -> dict[str, History]:
    """Read the `symbols` that have a usable bar, each with the closes of `others` as known at its own."""
    quotes = read_quotes(con, list(dict.fromkeys([*symbols, *others])))
    actions = read_actions(con, list(quotes))
    cleaned = {symbol: clean(raw, actions[symbol]).bars for symbol, raw in quotes.items() if raw.usable.any()}
    if not cleaned:
        return {}
    names = stored_calendars(con)
    periods = dict(con.execute("SELECT symbol, periods_per_year FROM symbols").fetchall())
    needed = spans((names[symbol], quotes[symbol].dates) for symbol in cleaned)
    calendars = {name: load_calendar(con, name, *span) for name, span in needed.items()}

    histories = {}
    for symbol in filter(cleaned.__contains__, symbols):
        bars, calendar = cleaned[symbol], calendars[names[symbol]]
        closes = calendar.closes(bars.dates)
        known = {other: np.full(len(bars), np.nan) for other in others}
        ready = dict.fromkeys(others, 0)
        for other in filter(cleaned.__contains__, others):
            theirs = calendars[names[other]]
            known[other] = _known_at(closes, cleaned[other], theirs)
            awaited = theirs.sessions[theirs.sessions > quotes[other].dates[-1]]
            ready[other] = int(np.searchsorted(closes, theirs.closes(awaited[:1])[0]))
        sessions = calendar.sessions[np.searchsorted(calendar.sessions, bars.dates[0]) :]
        histories[symbol] = History(
            replace(bars, periods_per_year=periods[symbol], others=known), sessions, ready
        )
    return histories


def _known_at(times: Dates, bars: Bars, calendar: Calendar) -> Floats:
    """The newest close of `bars` that was known at each of `times`."""
    closed = np.searchsorted(calendar.closes(bars.dates), times, side="right")
    return np.concatenate(([np.nan], bars.close))[closed]
