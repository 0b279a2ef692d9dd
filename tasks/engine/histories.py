"""Handing what is stored to the models: a symbol's bars or a portfolio's panel, with all else that they read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import partial

import numpy as np

from models.arrays import Dates
from models.bars import Bars, Need
from models.core import covariates
from models.core.aligning import align
from models.core.calendars import Calendar
from models.core.covariates import Covariate, split_name
from models.core.history import History, with_needed
from models.panel import Panel
from tasks.portfolios.books import Book, counted, noting_prices, read_book
from tasks.prices.stored import load_calendars, read_bars, read_quotes, zone_and_periods
from warehouse.store import fetching, histories, prices, record, series, symbols
from warehouse.tables import Connection, batched

_SYMBOLS_A_READ = 25
# Cleaning a bar looks back over some 13 months, and a price of a share over three more.
_BARS_BEFORE = 400

Covariates = Mapping[str, Covariate | None]


def load_covariates(con: Connection, names: Sequence[str]) -> Covariates:
    """None for one that has no values."""
    sources = {name: split_name(name)[0] for name in names}
    quotes = read_quotes(con, sorted(set(sources.values())))
    markets = symbols.markets(con, list(quotes))
    calendars = load_calendars(con, ((markets[symbol].calendar, raw.dates) for symbol, raw in quotes.items()))
    found: dict[str, Covariate | None] = {}
    for name, symbol in sources.items():
        if symbol in quotes:
            found[name] = covariates.of_prices(name, quotes[symbol], calendars[markets[symbol].calendar])
        else:
            values, is_behind = series.read(con, symbol), bool(fetching.failing(con, [symbol]))
            found[name] = covariates.of_series(name, *values, is_behind) if len(values.dates) else None
    return found


def symbol_histories(
    con: Connection, names: Sequence[str], known: Covariates | None = None, needs: Sequence[Need] = ()
) -> Iterator[tuple[str, History[Bars]]]:
    """Those that have a usable bar."""
    for symbol, history in read_histories(con, names, needs, partial(_cleaned, con, {})):
        yield symbol, history.with_covariates(known) if known else history


def read_histories(
    con: Connection,
    names: Sequence[str],
    needs: Sequence[Need],
    read: Callable[[Sequence[str]], dict[str, Bars]],
) -> Iterator[tuple[str, History[Bars]]]:
    """The bars that `read` gives, with their calendars and the rows that are needed.

    They are read a few at a time, so that memory does not grow with their number.
    """
    markets = symbols.markets(con, names)
    for some in batched(names, _SYMBOLS_A_READ):
        found = read(some)
        calendars = load_calendars(
            con, ((markets[symbol].calendar, bars.dates) for symbol, bars in found.items())
        )
        rows = {need: record.one_column(con, some, *need) for need in needs}
        for symbol, bars in found.items():
            history = History(bars, calendars[markets[symbol].calendar])
            yield symbol, with_needed(history, ((need, rows[need].get(symbol)) for need in needs))


def _cleaned(con: Connection, starts: Mapping[str, date], names: Sequence[str]) -> dict[str, Bars]:
    since = [starts.get(symbol, date.min) for symbol in names]
    return {symbol: bars for symbol, _, bars in read_bars(con, names, since)}


def portfolio_histories(
    con: Connection,
    names: Sequence[str],
    known: Covariates | None = None,
    needs: Sequence[Need] = (),
    closes_since: date | None = None,
) -> Iterator[tuple[str, History[Panel]]]:
    """Those of which any member has a usable bar."""
    for name in names:
        book = read_book(con, name)
        if history := panel_of(con, book, needs, closes_since):
            history = counted(con, book, history)[0] if book.currency else history
            yield name, history.with_covariates(known or {})


def panel_of(
    con: Connection, book: Book, needs: Sequence[Need] = (), closes_since: date | None = None
) -> History[Panel] | None:
    """The members in their own currencies, with the weights as they were set.

    With `closes_since` it has closes only, and only what gives them and the weights from that day on.
    """
    held, starts = book.holdings.symbols, {}
    if closes_since:
        since = min(closes_since, book.drifts_from) if book.positions else closes_since
        starts = histories.dates_before(con, held, since, _BARS_BEFORE)
    if not (found := sessions_of(con, book.calendar, held)):
        return None
    calendar, dates = found
    dates = dates[dates >= np.datetime64(min(starts.values(), default=date.min))]
    members = noting_prices(con, book, read_histories(con, held, needs, partial(_cleaned, con, starts)))
    _, per_year = zone_and_periods(con, calendar.name)
    history = align(members, book.holdings, calendar, dates, per_year, needs, closes_only=bool(closes_since))
    return history if len(history.data) else None


def sessions_of(con: Connection, calendar_name: str, names: Sequence[str]) -> tuple[Calendar, Dates] | None:
    """The calendar, and its sessions from the first bar of any of the symbols to the last."""
    if not (span := prices.span(con, names)):
        return None
    ends = np.array(span, "datetime64[D]")
    calendar = load_calendars(con, [(calendar_name, ends)])[calendar_name]
    return calendar, calendar.sessions[(calendar.sessions >= ends[0]) & (calendar.sessions <= ends[1])]
