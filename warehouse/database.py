"""Opening DuckDB files the same way everywhere."""

from pathlib import Path

import duckdb

from warehouse.schema import migrate
from warehouse.tables import Connection

# The oldest format with all that we use, so that DuckDB 1.x clients open the published copy.
STORAGE_VERSION = "v1.0.0"
MEMORY_LIMIT = "512MB"


def connect(path: Path | str = ":memory:") -> Connection:
    """Open a working database for writing, creating or migrating it. The caller holds the lock."""
    con = duckdb.connect(
        path,
        config={
            "storage_compatibility_version": STORAGE_VERSION,
            "autoinstall_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "checkpoint_threshold": "256MB",
        },
    )
    try:
        con.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
        migrate(con)
    except BaseException:
        con.close()
        raise
    return con
