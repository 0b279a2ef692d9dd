"""A portfolio's stored holdings, and its panel counted in its own currency."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from models.arrays import Dates, Floats
from models.bars import Bars
from models.core.aligning import Holdings
from models.core.calendars import latest_known
from models.core.cleaning import USUAL_BARS
from models.core.converting import convert
from models.core.currencies import major
from models.core.drifting import Positions, SharePrices, drift, session_of, share_prices
from models.core.history import History, some_of
from models.panel import Panel
from tasks.portfolios.currencies import conversions, listings, load_rates
from warehouse.store import portfolios, prices
from warehouse.tables import Connection

# The first holdings are priced at a session that may lie a long holiday before their date, and a price's unit is
# told from this many bars.
_SPARE_BARS = USUAL_BARS


@dataclass(frozen=True)
class Book:
    """`positions` has the holdings that drift, by their place in `holdings.dates`.

    `quoted` is filled as the members are read: when each bar closed, its date, and its share prices.
    """

    name: str
    calendar: str
    currency: str | None
    first_priced_on: date | None
    holdings: Holdings
    positions: dict[int, Positions]
    quoted: dict[str, tuple[Dates, Dates, SharePrices]] = field(default_factory=dict)

    @property
    def drifts_from(self) -> date:
        return min(self.holdings.dates[0].item(), self.first_priced_on or date.max)


@dataclass(frozen=True)
class Valued:
    """The book's value (T,), NaN for weights, and the weights and value of each of its `positions` as it began."""

    value: Floats
    at_start: dict[int, tuple[Floats, float]]


def read_book(con: Connection, name: str) -> Book:
    portfolio = portfolios.find(con, name)
    assert portfolio
    days, members, *amounts = zip(*portfolios.holdings(con, name), strict=True)
    dates, row = np.unique(np.array(days, "datetime64[D]"), return_inverse=True)
    held, column = np.unique(members, return_inverse=True)
    weights, values, quantities = tables = np.zeros((3, len(dates), len(held)))
    tables[:, row, column] = np.array(amounts, float)
    cash, positions = portfolios.cash(con, name), {}
    for at, day in enumerate(dates):
        if day.item() in cash:
            are_shares = not np.isnan(quantities[at]).any()
            positions[at] = Positions(
                day, (quantities if are_shares else values)[at], are_shares, cash[day.item()]
            )
    # Until quantities are priced, all that matters is that they are held.
    holdings = Holdings(dates, held.tolist(), np.where(np.isnan(weights), np.sign(quantities), weights))
    return Book(name, portfolio.calendar, portfolio.currency, portfolio.first_priced_on, holdings, positions)


def noting_prices(
    con: Connection, book: Book, members: Iterable[tuple[str, History[Bars]]]
) -> Iterator[tuple[str, History[Bars]]]:
    """Pass the members on, and keep what their drift needs."""
    actions = prices.read_actions(con, book.holdings.symbols) if book.positions else {}
    for symbol, member in members:
        if book.positions:
            first = session_of(member.data.dates, np.datetime64(book.drifts_from))
            bars = member.data[max(first - _SPARE_BARS, 0) :]
            quoted = share_prices(bars, actions[symbol])
            book.quoted[symbol] = member.calendar.closes(bars.dates), bars.dates.copy(), quoted
        yield symbol, member


def counted(con: Connection, book: Book, history: History[Panel]) -> tuple[History[Panel], Valued]:
    """The panel in the book's currency and with its drifting weights. Days that would omit a holding are refused."""
    assert book.currency
    panel = history.data
    held = panel.weights != 0
    bare = ~panel.traded.any(axis=0) & held.any(axis=0)
    if bare.any():
        named = bare & held[-1] if (bare & held[-1]).any() else bare
        history = history.refusing(
            held[:, bare].any(axis=1), no_prices(np.array(panel.symbols)[named].tolist())
        )
    listed = listings(con, panel.symbols)
    needed = conversions(con, book.name, book.currency, listed)
    history = convert(
        history, needed, load_rates(con, sorted({pair for one in needed for pair in one.powers}))
    )
    if not book.positions:
        return history, Valued(np.full(len(panel), np.nan), {})
    units = np.array([major(listing.currency or book.currency)[1] for listing in listed.values()])
    return _drifted(book, history, _prices(book, history) * units)


def no_prices(names: Sequence[str]) -> str:
    return f"it holds {some_of(names)}, of which no prices are stored: check the spelling, or import them"


def _prices(book: Book, history: History[Panel]) -> Floats:
    panel = history.data
    closes, known = history.calendar.closes(panel.dates), np.full(panel.close.shape, np.nan)
    for column, symbol in enumerate(panel.symbols):
        if symbol in book.quoted:
            closed_at, _, quoted = book.quoted[symbol]
            days = slice(np.searchsorted(closes, closed_at[0]), None)
            known[days, column] = quoted.price[latest_known(closed_at, closes[days])]
            if symbol in panel.fx:
                known[days, column] *= panel.fx[symbol][days]
    return known


def _drifted(book: Book, history: History[Panel], prices: Floats) -> tuple[History[Panel], Valued]:
    panel = history.data
    weights, valued = panel.weights, Valued(np.full(len(panel), np.nan), {})
    edges = [0, *np.searchsorted(panel.dates, book.holdings.dates[1:]).tolist(), len(panel)]
    for at, positions in book.positions.items():
        start = session_of(panel.dates, positions.date)
        if positions.are_shares:
            positions = replace(positions, amounts=positions.amounts * _shares_now(book, positions.date))
            if at == 0 and book.first_priced_on:
                start = min(start, session_of(panel.dates, np.datetime64(book.first_priced_on)))
        own, value = drift(positions, prices[start : max(edges[at + 1], start + 1)])
        days = np.arange(edges[at], edges[at + 1])
        since_start = np.maximum(days - start, 0)
        weights[days], valued.value[days] = own[since_start], value[since_start]
        dated = min(session_of(panel.dates, positions.date) - start, len(own) - 1)
        valued.at_start[at] = own[dated], value[dated]
    unpriced = np.isnan(weights).any(axis=1)
    weights[unpriced] = book.holdings.on(panel.dates[unpriced])
    # Most days that lack a price have been refused already, with a better reason.
    unpriced &= history.allows(np.arange(len(panel)))
    return history.refusing(
        unpriced, "it holds shares that have no price on the date of its holdings"
    ), valued


def _shares_now(book: Book, day: np.datetime64) -> Floats:
    """How many shares each member's one share on `day` has become."""
    ratios = {
        symbol: quoted.shares[session_of(dates, day)] for symbol, (_, dates, quoted) in book.quoted.items()
    }
    return np.array([ratios.get(symbol, 1.0) for symbol in book.holdings.symbols])
