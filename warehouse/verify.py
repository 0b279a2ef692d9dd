"""Finding damage in a DuckDB file.

DuckDB checks a block only when a query reads it, and has no command that checks them all. Reading every table
takes several times as long as computing the blocks' checksums here.
"""

import errno
import struct
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

import duckdb

from warehouse.errors import DamageError
from warehouse.tables import Connection, column, literal

_HEADER = 4096
HEADERS_BYTES = 3 * _HEADER
# Each of the last two headers has a checksum, a generation, two pointers, and the count and size of the blocks.
_LAYOUT = struct.Struct("<8xQ16xQQ")


def is_damaged(database: Path) -> bool:
    """Whether the file or its log is spoilt. This process must not have it open for writing."""
    try:
        suspects = _bad_blocks(database)
    except OSError as error:
        if error.errno == errno.EIO:
            return True
        raise
    if suspects is None:
        return True
    if not suspects and not log_of(database).exists():
        return False
    try:
        with duckdb.connect() as con:
            con.execute(f"ATTACH {literal(database)} AS checked (READ_ONLY); USE checked")
            # A free block can hold anything, such as half of a write that a kill cut short.
            return bool(suspects) and not suspects.isdisjoint(_blocks_in_use(con))
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error:
        return not has_writer(database)


def check_copy(draft: Path) -> None:
    if is_damaged(draft):
        raise DamageError(
            "a new copy of the warehouse was damaged, and was not used; check the disk and memory"
        )


def has_writer(database: Path) -> bool:
    try:
        duckdb.connect(database, read_only=True).close()
    except duckdb.Error as error:
        return "Could not set lock" in str(error)
    return False


def log_of(database: Path) -> Path:
    return database.with_name(database.name + ".wal")


def _bad_blocks(database: Path) -> set[int] | None:
    """The blocks that are missing or do not match their checksums; None if a header does not."""
    with database.open("rb") as file:
        if any(_damaged_among(file, 3, _HEADER)):
            return None
        file.seek(_HEADER)
        _, count, size = max(_LAYOUT.unpack_from(file.read(_HEADER)) for _ in range(2))
        return {block for block, damaged in enumerate(_damaged_among(file, count, size)) if damaged}


def _damaged_among(file: BufferedReader, count: int, size: int) -> Iterator[bool]:
    """A block's first word is the checksum of the others, as DuckDB's storage format defines it."""
    import numpy as np

    block = np.empty(size // 8, "<u8")  # one for all, since fresh memory costs ten times what the sums do
    words = block[1:]
    for _ in range(count):
        is_short = file.readinto(block.data) < size
        words *= np.uint64(0xBF58476D1CE4E5B9)
        yield is_short or block[0] != np.bitwise_xor.reduce(words, initial=5381)


def _blocks_in_use(con: Connection) -> set[int]:
    tables = column(con, """SELECT format('"{}"."{}"', schema_name, table_name) FROM duckdb_tables()""")
    blocks = "SELECT unnest([block_id] || additional_block_ids) FROM pragma_storage_info({})"
    parts = [
        "SELECT block_id FROM pragma_metadata_info()",
        *(blocks.format(literal(name)) for name in tables),
    ]
    return set(column(con, f"SELECT DISTINCT * FROM ({' UNION ALL '.join(parts)})"))
