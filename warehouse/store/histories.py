"""Readings that spare a run from cleaning whole histories, or building a calendar, once more."""

from collections.abc import Sequence
from datetime import date

from warehouse.store.prices import Arrays, by_symbol
from warehouse.tables import Connection


def levels(con: Connection, symbols: Sequence[str]) -> Arrays:
    """The cleaned closes, as they were last encoded."""
    return by_symbol(con, "store.days", symbols, ["level"])


def dates_before(con: Connection, symbols: Sequence[str], day: date, bars: int) -> dict[str, date]:
    """For each symbol with a usable bar up to `day`, the first of its last so many."""
    query = """SELECT symbol, list_min(max(date, $3)) FROM prices
        WHERE symbol IN $1 AND date <= $2 AND close > 0 AND adj_close > 0 GROUP BY symbol"""
    return dict(con.execute(query, [list(symbols), day, bars]).fetchall())


def zone_and_periods(con: Connection, calendar: str) -> tuple[str, int] | None:
    """A calendar's time zone and periods per year, if any symbol is on it."""
    query = "SELECT timezone, periods_per_year FROM symbols WHERE calendar = ? ORDER BY symbol LIMIT 1"
    return con.execute(query, [calendar]).fetchone()
