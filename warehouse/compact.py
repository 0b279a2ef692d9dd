"""Rewriting the working database now and then.

Nightly rows pile up in date order, which slows every read of one symbol, and DuckDB never gives back the room
of deleted rows.
"""

from warehouse.database import connect, copy_tables
from warehouse.durable import swap_in
from warehouse.home import Home
from warehouse.store import meta, runs
from warehouse.tables import Connection
from warehouse.verify import check_copy

_EVERY_RUNS = 60
_UNUSED_SHARE = 0.35
_UNUSED_BYTES = 64 * 2**20


def is_due(con: Connection) -> bool:
    [(since,)] = con.execute(
        "SELECT count(*) FROM runs WHERE rows_written > 0 AND run_id > ?",
        [int(meta.get(con, "compacted_at_run") or 0)],
    ).fetchall()
    [(unused, size)] = con.execute(
        """SELECT free_blocks * block_size, total_blocks * block_size
        FROM pragma_database_size() WHERE database_name = current_database()"""
    ).fetchall()
    return since >= _EVERY_RUNS or unused > max(_UNUSED_BYTES, _UNUSED_SHARE * size)


def compact(home: Home) -> None:
    """Copy every table, sorted by symbol, and swap the copy in. The caller holds the lock, with the file closed."""
    with home.draft("compacting") as draft:
        with connect(draft) as con:
            copy_tables(con, home.working, tidy=True)
            meta.put(con, "compacted_at_run", str(runs.newest_id(con)))
            con.execute("CHECKPOINT")
        check_copy(draft)
        swap_in(draft, home.working)
