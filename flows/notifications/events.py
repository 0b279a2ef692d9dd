"""The kinds of news that happen once. To add one, write a function and list it in `KINDS`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tasks.prices.findings import JUMPS
from warehouse.store import news
from warehouse.store.portfolios import MARKET
from warehouse.tables import Connection


@dataclass(frozen=True)
class Since:
    """Where news begins: after a run, and for each of this run's symbols, at a bar."""

    run_id: int
    bars: Mapping[str, str]


class Event(NamedTuple):
    """`key` names the event among its kind for good, whichever run finds it. One that `leads` opens the message."""

    key: str
    text: str
    leads: bool = False


def suspect_prices(con: Connection, since: Since) -> Iterator[Event]:
    for symbol, day, kind, message in news.findings(con, JUMPS, since.bars):
        yield Event(f"{symbol} {day} {kind}", f"{symbol} on {day}: {message}")


def regime_changes(con: Connection, since: Since) -> Iterator[Event]:
    """The market's, then the other portfolios', then the symbols'."""
    portfolios = sorted(news.portfolio_changes(con, since.run_id), key=lambda change: change[0] != MARKET)
    changes = *((*change, None) for change in portfolios), *news.regime_changes(con, since.run_id)
    for name, day, old, new, p_change in changes:
        text = f"{name} went from {old} to {new} on {day}"
        if p_change is not None:
            text += f" (chance of another change within five sessions: {p_change:.1%})"
        yield Event(f"{name} {day} {new}", text, leads=name == MARKET)


def portfolio_breaches(con: Connection, since: Since) -> Iterator[Event]:
    for name, day, move, var in news.portfolio_breaches(con, since.run_id):
        yield Event(
            f"{name} {day}", f"{name} moved {move:+.2%} on {day}, a breach of its 99% VaR ({var:+.2%})"
        )


def breaches(con: Connection, since: Since) -> Iterator[Event]:
    for symbol, day, move, quantile in news.breaches(con, since.run_id):
        yield Event(
            f"{symbol} {day}",
            f"{symbol} moved {move:+.1%} on {day}, a breach of its 1% quantile ({quantile:+.1%})",
        )


def halts(con: Connection, since: Since) -> Iterator[Event]:
    for symbol, day, _, message in news.findings(con, ["flat"], since.bars):
        yield Event(f"{symbol} {day}", f"{symbol} may be halted: {message}")


# The worst first. A suspect price leads, since it may be the cause of the lines after it.
KINDS: dict[str, Callable[[Connection, Since], Iterator[Event]]] = {
    "suspect price": suspect_prices,
    "broken VaR": portfolio_breaches,
    "regime change": regime_changes,
    "broken quantile": breaches,
    "halt": halts,
}
