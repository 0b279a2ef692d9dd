"""Storing the prices of users' files."""

import datetime
import logging
from collections.abc import Sequence

from models.arrays import DAY
from models.core.calendars import build_calendar
from models.core.markets import calendar_of_dates, calendar_of_symbol
from models.core.quotes import NO_QUOTES, PRICE_COLUMNS, Quotes, actions_of
from tasks.prices import clock
from tasks.prices.incoming import PriceSeries
from tasks.prices.splicing import disagrees, splice
from tasks.prices.stored import BATCH, read_quotes, set_markets
from tasks.prices.writing import Update, write_updates
from warehouse.errors import InputError
from warehouse.store import prices, symbols, work_queue
from warehouse.tables import Connection, transaction

log = logging.getLogger("regimes")


def import_prices(
    con: Connection,
    series: Sequence[PriceSeries],
    run_id: int,
    *,
    replace: bool = False,
    calendar: str | None = None,
) -> int:
    """Store and track all `series`, one a symbol, or raise `InputError` and store none. Gives the bars written.

    Parameters
    ----------
    replace
        Take a file's prices where they disagree with stored ones. If they are on another basis, the stored
        bars outside the file go too.
    calendar
        An exchange's MIC, ``24/5`` or ``24/7``. By default a symbol keeps the calendar it has, and a new one
        gets what its name or its dates suggest.
    """
    calendar = calendar and _named_calendar(calendar)
    batches = (series[first : first + BATCH] for first in range(0, len(series), BATCH))
    with transaction(con):
        return sum(_import(con, batch, run_id, replace, calendar) for batch in batches)


def _named_calendar(text: str) -> str:
    import exchange_calendars

    try:
        return exchange_calendars.resolve_alias(text.strip().upper())
    except exchange_calendars.errors.InvalidCalendarName:
        raise InputError(
            f"{text!r} is not a calendar: use an exchange's MIC such as XNYS or XLON, 24/5 or 24/7"
        ) from None


def _import(
    con: Connection, batch: Sequence[PriceSeries], run_id: int, replace: bool, calendar: str | None
) -> int:
    names = [series.symbol for series in batch]
    known = symbols.calendars(con)
    stored = read_quotes(con, [symbol for symbol in names if symbol in known])
    actions = prices.read_actions(con, names)
    updates, markets, from_file, unfinished = {}, {}, [], []
    for symbol, series in zip(names, batch, strict=True):
        name, incoming = _finished(series, calendar or known.get(symbol) or calendar_of_symbol(symbol))
        old = stored.get(symbol, NO_QUOTES)
        try:
            quotes = splice(symbol, old, incoming, replace)
        except InputError as error:
            raise InputError(
                f"{error}. If the file is another instrument's, name it with --symbol"
            ) from error
        if len(incoming) < len(series.bars):
            unfinished.append(symbol)
        kept = {} if quotes is incoming else actions[symbol]
        updates[symbol] = Update(old, quotes, actions[symbol], {**kept, **actions_of(series.actions)})
        # A fetched symbol stays one if the file agrees with its source, which would undo anything else.
        if not len(old) or (replace and disagrees(old, quotes)):
            from_file.append(symbol)
        markets[symbol] = name, series.currency

    if unfinished:
        log.warning("Left out, as their session has not closed: the newest bars of %s", ", ".join(unfinished))
    for source, own in symbols.fetched_by_source(con, [s for s in from_file if s in stored]).items():
        for symbol in own:
            log.warning(
                "%s is no longer fetched; `regimes add %s --source %s` undoes that", symbol, symbol, source
            )
    symbols.add(con, from_file, source="file")
    symbols.add(con, names)
    set_markets(con, markets)
    moved = [symbol for symbol in stored if known[symbol] != markets[symbol][0]]
    work_queue.prices_changed(con, dict.fromkeys(moved, datetime.date.min))
    return write_updates(con, updates, run_id)


def _finished(series: PriceSeries, calendar: str | None) -> tuple[str, Quotes]:
    """The series' calendar, and its bars whose sessions have closed."""
    quotes = Quotes.from_columns(
        series.bars["date"].to_numpy(), [series.bars[name] for name in PRICE_COLUMNS]
    )
    quotes = quotes[quotes.dates <= clock.today() + DAY]
    if len(quotes):
        calendar = calendar or calendar_of_dates(quotes.dates)
        closes = build_calendar(calendar, quotes.dates[0], quotes.dates[-1]).closes(quotes.dates)
        if closes[0] <= clock.now():
            return calendar, quotes[closes <= clock.now()]
    raise InputError(f"{series.symbol}: no bar is from a session that has closed; check the dates")
