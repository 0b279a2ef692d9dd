"""Work that a change leaves to later steps.

A change and its debts are written in one transaction, and a step clears a debt in the transaction that pays
it. So whatever a killed run left undone, the next run finds here.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

from warehouse.tables import Connection

Step = Literal["encode", "fill", "evaluate", "publish", "report"]


def prices_changed(con: Connection, since: Mapping[str, date]) -> None:
    """Note each symbol's first new, changed or removed bar."""
    con.execute(
        "INSERT INTO store.pending SELECT unnest(?::VARCHAR[]), 'encode', unnest(?::DATE[])",
        [list(since), list(since.values())],
    )
    owe(con, list(since), "fill", "evaluate", "publish", "report")


def owe(con: Connection, symbols: Sequence[str], *steps: Step) -> None:
    con.execute(
        """INSERT INTO store.pending
        SELECT symbol, step, NULL FROM unnest(?::VARCHAR[]) AS s(symbol), unnest(?::VARCHAR[]) AS t(step)
        EXCEPT FROM store.pending""",
        [list(symbols), list(steps)],
    )


def owed(con: Connection, step: Step) -> dict[str, date | None]:
    """The symbols that wait for `step`, in order, each with its first changed bar if that matters."""
    query = "SELECT symbol, min(since) FROM store.pending WHERE step = ? GROUP BY symbol ORDER BY symbol"
    return dict(con.execute(query, [step]).fetchall())


def clear(con: Connection, symbols: Sequence[str], step: Step) -> None:
    con.execute("DELETE FROM store.pending WHERE step = ? AND symbol IN ?", [step, list(symbols)])
