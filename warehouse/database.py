"""Opening DuckDB files the same way everywhere."""

from pathlib import Path

import duckdb

from warehouse.schema import migrate
from warehouse.tables import Connection, columns_by_table, identifier, literal, order_by, tidy_order

# The oldest format with all that we use, so that DuckDB 1.x clients open the published copy.
STORAGE_VERSION = "v1.0.0"
MEMORY_LIMIT = "512MB"


def connect(path: Path | str = ":memory:") -> Connection:
    """Open a working database for writing, creating or migrating it. The caller holds the lock."""
    con = open_file(path)
    try:
        migrate(con)
    except BaseException:
        con.close()
        raise
    return con


def open_file(path: Path | str) -> Connection:
    """Open a database for writing, and leave its tables as they are."""
    con = duckdb.connect(
        path,
        config={
            "storage_compatibility_version": STORAGE_VERSION,
            "autoinstall_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "checkpoint_threshold": "256MB",
        },
    )
    con.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return con


def copy_tables(con: Connection, source: Path, tidy: bool = False) -> None:
    """Give each table of `con` the rows that it has in `source`; with `tidy`, sorted."""
    con.execute(f"ATTACH {literal(source)} AS old (READ_ONLY)")
    for table, columns in columns_by_table(con).items():
        keys = tidy_order(columns) if tidy else []
        rows = f"SELECT {', '.join(map(identifier, columns))} FROM old.{table}"
        sort = order_by(keys and [*keys, "rowid"])
        con.execute(f"DELETE FROM {table}; INSERT INTO {table} BY NAME {rows} {sort}")
    con.execute("DETACH old; CHECKPOINT")
