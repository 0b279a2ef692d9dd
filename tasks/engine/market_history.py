"""The market's panel. It can have thousands of members, so it holds only the years that are needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np

from models.arrays import DAY, Dates
from models.bars import Bars, Need
from models.core.aligning import Holdings, align
from models.core.history import History
from models.panel import Panel
from models.protocol import AnyModel, PortfolioModel
from tasks.engine.histories import read_histories, sessions_of, symbol_histories
from tasks.prices.stored import zone_and_periods
from warehouse.store import histories, market, portfolios, symbols
from warehouse.store.portfolios import MARKET
from warehouse.tables import Connection

_LONGEST_REFIT = 366 * DAY
# For sessions on which no member traded.
_SPARE_SESSIONS = 60

LateBars = Mapping[str, Sequence[tuple[date, date]]]


def market_history(
    con: Connection, models: Sequence[AnyModel], needs: Sequence[Need], first_day: date
) -> History[Panel] | None:
    """All that the `models` need for their rows from `first_day` on, which are as they would be from all of it."""
    portfolio, holdings = portfolios.find(con, MARKET), _holdings(con)
    if not portfolio or not (found := sessions_of(con, portfolio.calendar, holdings.symbols)):
        return None
    (calendar, dates), (_, per_year) = found, zone_and_periods(con, portfolio.calendar)
    late = market.late_bars(con)
    closes_only = all(isinstance(model, PortfolioModel) and model.closes_only for model in models)

    def read(days: Dates) -> History[Panel]:
        if closes_only:
            members = read_histories(con, holdings.symbols, needs, partial(_encoded_closes, con))
        else:
            members = symbol_histories(con, holdings.symbols, needs=needs)
        return align(_without(late, members), holdings, calendar, days, per_year, needs, closes_only)

    years = max(model.train_years or 1000 for model in models)
    training = round(years * per_year)
    first_fit = np.datetime64(first_day) - _LONGEST_REFIT
    cut = max(int(np.searchsorted(dates, first_fit)) - training - _SPARE_SESSIONS, 0)
    history = read(dates[cut:])
    # Training is counted in the panel's own days, so across a long gap it reaches further back.
    if cut and np.searchsorted(history.data.dates, first_fit) <= training:
        del history
        history = read(dates)
    return history if len(history.data) else None


def _encoded_closes(con: Connection, names: Sequence[str]) -> dict[str, Bars]:
    """Bars that are blank but for their closes, which need no second cleaning."""
    found = {}
    for symbol, (dates, [close]) in histories.levels(con, names).items():
        blank = np.broadcast_to(np.nan, len(dates))
        found[symbol] = Bars(dates, blank, blank, blank, close, blank, blank)
    return found


def _holdings(con: Connection) -> Holdings:
    held, rows = portfolios.members(con, [MARKET]), market.weights(con)
    dates, row = np.unique(rows["date"].astype("datetime64[D]"), return_inverse=True)
    weights = np.zeros((len(dates), len(held)))
    weights[row, rows["member"]] = rows["weight"]
    # Once all of its first members are purged, the next holdings must serve the earlier days.
    has_prices = weights[:, np.isin(held, list(symbols.calendars(con)))].any(axis=1)
    first = int(has_prices.argmax()) if len(dates) else 0
    return Holdings(dates[first:], held, weights[first:])


def _without(
    late: LateBars, members: Iterable[tuple[str, History[Bars]]]
) -> Iterator[tuple[str, History[Bars]]]:
    for symbol, member in members:
        if spans := late.get(symbol):
            dates, (after, last) = member.data.dates, np.array(spans, "datetime64[D]").T
            is_late = ((dates[:, None] > after) & (dates[:, None] <= last)).any(axis=1)
            if is_late.all():
                continue
            member = replace(member, data=member.data[~is_late], excused_through=last.max())
        yield symbol, member
