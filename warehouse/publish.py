"""Publishing the working database as a read-only copy, by atomic rename."""

import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from warehouse import keys, meta, notes, pending
from warehouse.database import STORAGE_VERSION
from warehouse.home import Home
from warehouse.rescue import fingerprint, rescue, was_touched
from warehouse.schema import check_version
from warehouse.tables import Connection, literal

# Copying the file is five times faster than rewriting it, so it is rewritten only when this much is unused.
_COMPACT_ABOVE_SHARE = 0.35
_COMPACT_ABOVE_BYTES = 64 * 2**20


def publish(con: Connection, home: Home) -> bool:
    """Replace `market.duckdb` if anything has changed; say whether it did. The caller holds the lock."""
    ours = notes.read(home, "published").get("fingerprints", [])
    if home.published.exists() and not ours:
        ours = [fingerprint(home.published)]  # restored from a backup, and the working database came from it
    changed = list(pending.owed(con, "publish"))
    if home.published.exists() and not changed and not was_touched(home, ours):
        return False
    keys.check(con, changed)
    meta.put(con, "published_at", datetime.now(UTC).isoformat())
    draft = home.private / "publishing.duckdb"
    try:
        _copy(con, home.working, draft)
        # Noted before the swap, beside the last one: a kill in between leaves either file recognised.
        notes.write(home, "published", {"fingerprints": [*ours[-4:], fingerprint(draft)]})
        if was_touched(home, ours):
            rescue(home)
        draft.replace(home.published)
    finally:
        draft.unlink(missing_ok=True)
    pending.clear(con, changed, "publish")
    return True


def _copy(con: Connection, working: Path, draft: Path) -> None:
    for leftover in draft.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    con.execute("CHECKPOINT")
    [(free, total)] = con.execute(
        """SELECT free_blocks * block_size, total_blocks * block_size
        FROM pragma_database_size() WHERE database_name = current_database()"""
    ).fetchall()
    if free > max(_COMPACT_ABOVE_BYTES, _COMPACT_ABOVE_SHARE * total):
        con.execute(f"ATTACH {literal(draft)} AS draft (STORAGE_VERSION '{STORAGE_VERSION}')")
        con.execute(f"COPY FROM DATABASE {working.stem} TO draft; DETACH draft")
    else:
        shutil.copyfile(working, draft)
    with duckdb.connect(draft, read_only=True) as copy:
        check_version(copy)
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    draft.chmod(0o444)
