"""Running the report's .sql files, which read the symbols to show from a temporary table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from warehouse.tables import Connection

SQL = Path(__file__).with_name("sql")


def show(con: Connection, symbols: Sequence[str]) -> None:
    """Make these the rows of the table `shown`."""
    con.execute((SQL / "shown.sql").read_text("utf-8"), {"symbols": list(symbols)})


def records(con: Connection, name: str) -> list[dict[str, Any]]:
    answer = con.execute((SQL / f"{name}.sql").read_text("utf-8"))
    columns = [column[0] for column in answer.description]
    return [dict(zip(columns, row, strict=True)) for row in answer.fetchall()]
