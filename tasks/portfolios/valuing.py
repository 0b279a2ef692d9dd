"""What a run does for a portfolio around its fits."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from models.core.converting import Conversion
from models.core.drifting import session_of
from tasks.engine.histories import panel_of
from tasks.portfolios.books import counted, no_prices, read_book
from tasks.portfolios.choosing import choose_calendar
from tasks.portfolios.currencies import conversions, listings
from warehouse.store import portfolios, symbols, valuations
from warehouse.store.data_issues import Finding, record_findings
from warehouse.store.portfolios import Holding
from warehouse.tables import Connection, transaction

REFUSED = "portfolio_failed"


def rates_needed(con: Connection, name: str) -> list[Conversion]:
    portfolio = portfolios.find(con, name)
    if not portfolio or not portfolio.currency:
        return []
    return conversions(con, name, portfolio.currency, listings(con, portfolios.members(con, [name])))


def settle(con: Connection, name: str) -> None:
    """Before its fits. Until it has rows, its calendar follows what has become known of its members."""
    with transaction(con):
        if not portfolios.has_rows(con, name):
            portfolios.set_calendar(
                con, name, choose_calendar(listings(con, portfolios.members(con, [name])).values())
            )
        valuations.keep_rates(
            con, name, [(one.currency, pair) for one in rates_needed(con, name) for pair in one.powers]
        )


def conclude(con: Connection, name: str, run_id: int) -> str | None:
    """After its fits: store its values. Gives why its newest day was refused, if it was."""
    days = valuations.unvalued_days(con, name, run_id) if portfolios.cash(con, name) else []
    with transaction(con):
        refusal = value_book(con, name, days) if days or valuations.is_held_up(con, name) else None
        record_findings(con, {name: [Finding(None, REFUSED, refusal)] if refusal else []}, [REFUSED], run_id)
    return refusal


def value_book(con: Connection, name: str, days: Sequence[date] = ()) -> str | None:
    """Price its quantities, and store its value on the `days`. Gives why its newest day cannot be counted."""
    book = read_book(con, name)
    if not (history := panel_of(con, book, closes_since=min([*days, book.drifts_from]))):
        has_none = not symbols.with_values(con, book.holdings.symbols)
        return no_prices(book.holdings.symbols) if has_none else None
    history, valued = counted(con, book, history)
    dates, known = history.data.dates, ~np.isnan(valued.value)
    valuations.write_values(
        con, name, days, dict(zip(dates[known].tolist(), valued.value[known].tolist(), strict=True))
    )
    priced = [
        Holding(book.holdings.dates[at].item(), symbol, weight, weight * value)
        for at, (weights, value) in valued.at_start.items()
        if book.positions[at].are_shares and not np.isnan(value)
        for symbol, weight in zip(book.holdings.symbols, weights.tolist(), strict=True)
    ]
    valuations.price_quantities(con, name, priced)
    if days and 0 in book.positions and book.positions[0].are_shares:
        first = dates[
            min(session_of(dates, book.positions[0].date), session_of(dates, np.datetime64(max(days))))
        ]
        valuations.keep_first_prices(con, name, first.item())
    return "; ".join(reason for reason, refused in history.refused.items() if refused[-1]) or None
