"""Transactions and bulk writes. Table names come from the code; users' text is always a parameter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Connection = duckdb.DuckDBPyConnection


@contextmanager
def transaction(con: Connection) -> Iterator[None]:
    con.begin()
    try:
        yield
    except BaseException:
        # After a fatal error such as a full disk, DuckDB has nothing left to roll back.
        with suppress(duckdb.Error):
            con.rollback()
        raise
    con.commit()


@contextmanager
def staged(con: Connection, rows: pa.Table | pd.DataFrame, name: str = "staged") -> Iterator[None]:
    """Let SQL read `rows` under `name`."""
    con.register(name, rows)
    try:
        yield
    finally:
        with suppress(duckdb.Error):
            con.unregister(name)


def append(con: Connection, table: str, rows: pa.Table | pd.DataFrame) -> None:
    """Insert by column name. NaN becomes NULL from a pandas frame, but stays NaN from an Arrow table."""
    if len(rows):
        with staged(con, rows):
            con.execute(f"INSERT INTO {table} BY NAME FROM staged")


def batched(symbols: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    """The symbols a few at a time, which bounds what one query holds in memory."""
    return (symbols[at : at + size] for at in range(0, len(symbols), size))


def delete_symbols(con: Connection, table: str, symbols: Sequence[str]) -> None:
    con.execute(f"DELETE FROM {table} WHERE symbol IN ?", [list(symbols)])


def column(con: Connection, query: str, parameters: Sequence[object] = ()) -> list[Any]:
    """The first column of a query's answer."""
    return [row[0] for row in con.execute(query, parameters).fetchall()]


def literal(text: object) -> str:
    """Quote text for the few statements, such as ATTACH, that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
