"""Work that a change leaves to later steps.

A change is queued in the transaction that makes it, and a step takes it off the queue in the transaction that
does the work. So whatever a killed run left undone, the next run finds here.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

from warehouse.tables import Connection, column

Step = Literal["clean_again", "encode", "fill", "summarise", "evaluate", "publish", "report"]


def prices_changed(con: Connection, since: Mapping[str, date]) -> None:
    """Note each symbol's first new, changed or removed bar."""
    _add_since(con, since, "encode")
    # Any portfolio may have been waiting for them.
    add(con, [*since, *(column(con, "SELECT portfolio FROM portfolios") if since else ())], "fill")
    days_changed(con, since)


def rows_changed(con: Connection, scopes: Sequence[str]) -> None:
    days_changed(con, dict.fromkeys(scopes, date.min))


def days_changed(con: Connection, since: Mapping[str, date]) -> None:
    """Note each scope's first day with a new, changed or removed row or bar. Earlier years keep their scores."""
    _add_since(con, since, "evaluate")
    add(con, list(since), "summarise", "publish", "report")


def _add_since(con: Connection, since: Mapping[str, date], step: Step) -> None:
    con.execute(
        "INSERT INTO store.pending SELECT unnest(?::VARCHAR[]), ?, unnest(?::DATE[])",
        [list(since), step, list(since.values())],
    )


def add(con: Connection, symbols: Sequence[str], *steps: Step) -> None:
    con.execute(
        """INSERT INTO store.pending
        SELECT symbol, step, NULL FROM unnest(?::VARCHAR[]) AS s(symbol), unnest(?::VARCHAR[]) AS t(step)
        EXCEPT FROM store.pending""",
        [list(symbols), list(steps)],
    )


def waiting(con: Connection, step: Step) -> dict[str, date]:
    """The symbols that wait for `step`, in order, each with the first day that the step must look at."""
    query = """SELECT symbol, min(coalesce(since, DATE '0001-01-01')) FROM store.pending WHERE step = ?
        GROUP BY symbol ORDER BY symbol"""
    return dict(con.execute(query, [step]).fetchall())


def done(con: Connection, symbols: Sequence[str], step: Step) -> None:
    con.execute("DELETE FROM store.pending WHERE step = ? AND symbol IN ?", [step, list(symbols)])
