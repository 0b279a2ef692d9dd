"""What scoring reads from the record, and what it writes back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from warehouse.store import work_queue
from warehouse.tables import Connection, append, column, delete_symbols, query, staged, transaction

if TYPE_CHECKING:
    import pyarrow as pa


class Scope(NamedTuple):
    """A symbol's or portfolio's rows. The scores of its forecasts in the years before `first_year` still hold."""

    first_row: date
    rows: int
    models: list[str]
    first_year: int


def queue_portfolios(con: Connection) -> None:
    """A portfolio's outcomes wait to be rewritten whenever the scores of a member or a rate do."""
    holders = """SELECT DISTINCT portfolio
        FROM (SELECT portfolio, symbol FROM holdings UNION ALL SELECT portfolio, symbol FROM store.rates)
        WHERE symbol IN (SELECT symbol FROM store.pending WHERE step = 'evaluate')
            AND portfolio IN (SELECT portfolio FROM store.portfolio_risk)"""
    work_queue.add(con, column(con, holders), "evaluate", "publish")


def risk_horizons(con: Connection, scopes: Sequence[str]) -> dict[str, list[int]]:
    """For each of the scopes that has rows of risk, their horizons."""
    listing = """SELECT portfolio, list(DISTINCT horizon ORDER BY horizon) FROM store.portfolio_risk
        WHERE portfolio IN ? GROUP BY portfolio ORDER BY portfolio"""
    return dict(con.execute(listing, [list(scopes)]).fetchall())


def waiting_scopes(con: Connection) -> dict[str, Scope]:
    """Those that wait to be scored and have rows, as the summaries tell."""
    return {name: Scope(*rest) for name, *rest in con.execute(query("scoring/scopes")).fetchall()}


def read(con: Connection, name: str, **parameters: Any) -> pa.Table:
    """The answer to one of the queries in `queries/scoring`."""
    return con.sql(query(f"scoring/{name}"), params=parameters).to_arrow_table()


def replace(con: Connection, first_years: Mapping[str, int], tables: Mapping[str, pa.Table]) -> None:
    """Replace the scopes' scores, verdicts and outcomes, but for their forecasts' scores before `first_years`."""
    scopes = list(first_years)
    with transaction(con):
        con.execute(
            """DELETE FROM metrics WHERE symbol IN $1
                AND (horizon = 0 OR coalesce(try_cast(period AS INTEGER) >= $2[list_position($1, symbol)], true))""",
            [scopes, list(first_years.values())],
        )
        for table in ("leaderboard", "regime_summary"):
            delete_symbols(con, table, scopes)
        con.execute("DELETE FROM store.portfolio_returns WHERE portfolio IN ?", [scopes])
        for table, rows in tables.items():
            append(con, table, rows)
        if "metrics" in tables:
            with staged(con, tables["metrics"]):
                con.execute(f"INSERT INTO leaderboard BY NAME ({query('leaderboard')})")
        work_queue.done(con, scopes, "evaluate")
