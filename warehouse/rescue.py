"""Saving what someone wrote into the published file, before a new one takes its place.

The file is read-only, but that does not bind root or someone who changes its mode.
"""

import hashlib
import logging
import os
import shutil
from datetime import datetime
from pathlib import Path

import duckdb

from warehouse.home import Home

log = logging.getLogger("regimes")

_HEADER_BYTES = 3 * 4096


def fingerprint(path: Path) -> str:
    """DuckDB rewrites a file's headers at every checkpoint, so they tell whether it was written to."""
    with path.open("rb") as file:
        return hashlib.sha256(file.read(_HEADER_BYTES)).hexdigest()


def was_touched(home: Home, ours: list[str]) -> bool:
    """Whether the published file has been written to, or is held by a session that yet may."""
    if not home.published.exists():
        return False
    rescue_stray_log(home)
    written = _log_of(home.published).exists() or fingerprint(home.published) not in ours
    return written or has_writer(home.published)


def has_writer(database: Path) -> bool:
    try:
        duckdb.connect(database, read_only=True).close()
    except duckdb.Error as error:
        return "Could not set lock" in str(error)
    return False


def rescue(home: Home) -> None:
    """Give the published file a second name, so that an open session's writes survive too."""
    home.rescued.mkdir(exist_ok=True)
    kept = home.rescued / f"market_{datetime.now():%Y%m%d_%H%M%S_%f}.duckdb"
    try:
        os.link(home.published, kept)
    except OSError:  # a file system without hard links
        shutil.copyfile(home.published, kept)
    if _log_of(home.published).exists():
        _log_of(home.published).replace(_log_of(kept))
    log.warning(
        "%s was opened for writing; that copy and its tables are kept as %s", home.published.name, kept
    )


def rescue_stray_log(home: Home) -> None:
    """A session on a rescued file still logs under the old name. Move that log to the file it belongs to."""
    stray = _log_of(home.published)
    owner = max(home.rescued.glob("market_*.duckdb"), default=None) if stray.exists() else None
    if owner and not _log_of(owner).exists() and not has_writer(home.published):
        stray.replace(_log_of(owner))


def _log_of(database: Path) -> Path:
    return database.with_name(database.name + ".wal")
