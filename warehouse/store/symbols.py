"""The symbols: which are tracked, where their prices come from, and their markets."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from warehouse.errors import InputError
from warehouse.store import fetching, record, series, work_queue
from warehouse.tables import Connection, column, transaction


def tracked(con: Connection) -> list[str]:
    return column(con, "SELECT symbol FROM symbols WHERE tracked ORDER BY symbol")


def choose(con: Connection, named: Sequence[str], fetch: bool, reload: bool = False) -> list[str]:
    """The symbols that a command works on: those named, else all tracked. Changes nothing.

    A series that is fetched may be named too, but is not among them.
    """
    only_fetched = series.fetched(con) if fetch else []
    chosen = sorted(set(named) - set(only_fetched)) if named else tracked(con)
    _check_trackable(con, chosen)
    if not chosen and not only_fetched:
        raise InputError("no symbols are tracked: name some (`regimes run AAPL MSFT`) or import a file")
    if not fetch and (bare := without_prices(con, chosen)) and (named or bare == chosen):
        raise InputError(
            f"no prices are stored for {', '.join(bare[:5])}: import them, or leave out --no-fetch"
        )
    if reload and (
        own := column(con, "SELECT symbol FROM symbols WHERE source = 'file' AND symbol IN ?", [chosen])
    ):
        raise InputError(
            f"{own[0]} is imported, not fetched; `regimes add {own[0]} --source yahoo` changes that"
        )
    return chosen


def _check_trackable(con: Connection, symbols: Sequence[str]) -> None:
    taken = """SELECT symbol, 'a series, which is only read as a covariate' FROM symbols WHERE kind = 'series'
        UNION ALL SELECT portfolio, 'a portfolio' FROM portfolios"""
    for name, what in con.execute(taken).fetchall():
        if name in symbols:
            raise InputError(f"{name} is {what}; to use the name for prices, remove it with --purge first")


def not_known(con: Connection, symbols: Sequence[str]) -> list[str]:
    return sorted(set(symbols) - set(column(con, "SELECT symbol FROM symbols")))


def without_prices(con: Connection, symbols: Sequence[str], since: date = date.min) -> list[str]:
    return sorted(
        set(symbols) - set(column(con, "SELECT DISTINCT symbol FROM prices WHERE date >= ?", [since]))
    )


def with_values(con: Connection, symbols: Sequence[str]) -> set[str]:
    """Those that have prices or are a series."""
    query = "SELECT symbol FROM prices WHERE symbol IN $1 UNION SELECT symbol FROM series WHERE symbol IN $1"
    return set(column(con, query, [list(symbols)]))


def fetched_by_source(con: Connection, symbols: Sequence[str]) -> dict[str, list[str]]:
    """Those of the symbols that runs fetch, in the order given."""
    query = "SELECT symbol, source FROM symbols WHERE source <> 'file' AND symbol IN ?"
    sources = dict(con.execute(query, [list(symbols)]).fetchall())
    return {name: [s for s in symbols if sources.get(s) == name] for name in sorted(set(sources.values()))}


def calendars(con: Connection) -> dict[str, str]:
    """The calendar of each symbol that has one."""
    return dict(con.execute("SELECT symbol, calendar FROM symbols WHERE calendar IS NOT NULL").fetchall())


def add(con: Connection, symbols: Sequence[str], track: bool = True, source: str | None = None) -> list[str]:
    """Make symbols known. With no `source`, each keeps its own or is Yahoo's. Gives those that this changed."""
    if track:
        _check_trackable(con, symbols)
    with transaction(con):
        changed = column(
            con,
            """MERGE INTO symbols USING (SELECT DISTINCT unnest($1::VARCHAR[]) AS symbol) AS new USING (symbol)
            WHEN MATCHED AND ($2 AND NOT tracked OR source <> $3::VARCHAR)
                THEN UPDATE SET tracked = tracked OR $2, source = coalesce($3, source)
            WHEN NOT MATCHED THEN INSERT (symbol, source, tracked) VALUES (new.symbol, coalesce($3, 'yahoo'), $2)
            RETURNING symbol""",
            [list(symbols), track, source],
        )
        if changed and source:
            fetching.forget(con, changed)
        work_queue.rows_changed(con, changed)
    return sorted(changed)


class Market(NamedTuple):
    symbol: str
    calendar: str
    timezone: str
    periods_per_year: int
    currency: str | None


def markets(con: Connection, symbols: Sequence[str]) -> dict[str, Market]:
    """For those of the symbols that have prices."""
    query = f"SELECT {', '.join(Market._fields)} FROM symbols WHERE calendar IS NOT NULL AND symbol IN ?"
    return {row[0]: Market(*row) for row in con.execute(query, [list(symbols)]).fetchall()}


def set_markets(con: Connection, markets: Sequence[Market]) -> None:
    """A symbol keeps its currency where none is given."""
    if markets:
        changed = column(
            con,
            """UPDATE symbols AS old SET calendar = new.calendar, timezone = new.timezone,
                periods_per_year = new.periods_per_year, currency = coalesce(new.currency, old.currency)
            FROM (SELECT unnest($1::STRUCT(
                symbol VARCHAR, calendar VARCHAR, timezone VARCHAR, periods_per_year INTEGER, currency VARCHAR
            )[], recursive := true)) AS new
            WHERE old.symbol = new.symbol AND (
                old.calendar IS DISTINCT FROM new.calendar OR new.currency <> coalesce(old.currency, '')
            )
            RETURNING symbol""",
            [[market._asdict() for market in markets]],
        )
        work_queue.add(con, changed, "evaluate", "publish", "report")


def remove(con: Connection, symbols: Sequence[str], purge: bool) -> None:
    """Stop tracking symbols and fetching series; with `purge`, delete their rows too."""
    if unknown := not_known(con, symbols):
        raise InputError(f"not in the warehouse: {', '.join(unknown[:5])}; nothing was removed")
    with transaction(con):
        if purge:
            record.purge(con, symbols)
        series.add(con, series.among(con, symbols), "file")
        con.execute("UPDATE symbols SET tracked = false WHERE symbol IN ?", [list(symbols)])
        work_queue.add(con, symbols, "publish", "report")
