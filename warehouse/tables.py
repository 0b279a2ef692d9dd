"""Transactions and bulk writes. Table names come from the code; users' text is always a parameter."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Connection = duckdb.DuckDBPyConnection
QUERIES = Path(__file__).with_name("queries")

# By the column that each key needs. DuckDB packs numbers by their range, and a NULL among them takes as much room.
_TIDY_ORDER = {
    "q50": "q50 IS NULL",
    "transitions": "transitions IS NULL",
    "horizon": "horizon",
    "symbol": "symbol",
    "model": "model",
    "date": "date",
}

_in_transaction: list[Connection] = []


@contextmanager
def transaction(con: Connection) -> Iterator[None]:
    """One that is begun inside another becomes part of it."""
    if con in _in_transaction:
        yield
        return
    con.begin()
    _in_transaction.append(con)
    try:
        yield
    except BaseException:
        # After a fatal error such as a full disk, DuckDB has nothing left to roll back.
        with suppress(duckdb.Error):
            con.rollback()
        raise
    finally:
        _in_transaction.remove(con)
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


def staged_records(con: Connection, rows: Sequence[Mapping[str, Any]]) -> AbstractContextManager[None]:
    import pyarrow as pa

    return staged(con, pa.Table.from_pylist(rows))


def query(name: str) -> str:
    """The text of a file in `queries`."""
    return (QUERIES / f"{name}.sql").read_text("utf-8")


def append(con: Connection, table: str, rows: pa.Table | pd.DataFrame, order: Sequence[str] = ()) -> None:
    """Insert by column name. NaN becomes NULL from a pandas frame, but stays NaN from an Arrow table."""
    if len(rows):
        with staged(con, rows):
            con.execute(f"INSERT INTO {table} BY NAME FROM staged {order_by(order)}")


def tidy_order(columns: Collection[str]) -> list[str]:
    """The order in which rows with these columns are quickest to find and take the least room."""
    return [key for name, key in _TIDY_ORDER.items() if name in columns]


def order_by(keys: Sequence[str]) -> str:
    return f"ORDER BY {', '.join(keys)}" if keys else ""


def append_records(con: Connection, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        import pyarrow as pa

        append(con, table, pa.Table.from_pylist(rows))


def append_by_symbol(con: Connection, table: str, rows: Mapping[str, Mapping[str, Any]]) -> None:
    """Insert each symbol's arrays, of which one is `date`. NaN and NaT become NULL."""
    if rows:
        import numpy as np
        import pyarrow as pa

        parts = list(rows.values())
        owners = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part["date"]) for part in parts])
        columns = {
            name: pa.array(np.concatenate([part[name] for part in parts]), from_pandas=True)
            for name in parts[0]
        }
        append(
            con, table, pa.table({"symbol": pa.DictionaryArray.from_arrays(owners, list(rows)), **columns})
        )


def batched(symbols: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    """The symbols a few at a time, which bounds what one query holds in memory."""
    return (symbols[at : at + size] for at in range(0, len(symbols), size))


def delete_symbols(con: Connection, table: str, symbols: Sequence[str]) -> None:
    con.execute(f"DELETE FROM {table} WHERE symbol IN ?", [list(symbols)])


def column(con: Connection, query: str, parameters: Sequence[object] = ()) -> list[Any]:
    """The first column of a query's answer."""
    return [row[0] for row in con.execute(query, parameters).fetchall()]


def columns_by_table(con: Connection) -> dict[str, list[str]]:
    """The database's own tables, each named with its schema."""
    rows = con.execute(
        """SELECT schema_name || '.' || table_name, list(column_name)
        FROM duckdb_tables() JOIN duckdb_columns() USING (database_name, schema_name, table_name)
        WHERE database_name = current_database() GROUP BY ALL"""
    )
    return dict(rows.fetchall())


def literal(text: object) -> str:
    """Quote text for the few statements, such as ATTACH, that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
