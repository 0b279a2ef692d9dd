"""Running the report's .sql files, which read its symbols from the temporary table `chosen`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from warehouse.tables import Connection

SQL = Path(__file__).with_name("sql")


def choose(con: Connection, symbols: Sequence[str]) -> None:
    """Fill `chosen`, for as long as this connection lasts."""
    con.execute((SQL / "chosen.sql").read_text("utf-8"), {"symbols": list(symbols)})


def records(con: Connection, name: str) -> list[dict[str, Any]]:
    answer = con.execute((SQL / f"{name}.sql").read_text("utf-8"))
    columns = [column[0] for column in answer.description]
    return [dict(zip(columns, row, strict=True)) for row in answer.fetchall()]
