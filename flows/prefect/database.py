"""A home's own Prefect database: telling when it is damaged, and starting afresh."""

import sqlite3
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from warehouse.home import Home
from warehouse.recoveries import note_recovery

# Faults of the machine, which a new database would meet too.
_NOT_DAMAGE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
}
_BLOCK_TABLES = [
    "block_type",
    "block_schema",
    "block_schema_reference",
    "block_document",
    "block_document_reference",
]


def database_file(home: Home) -> Path:
    return home.private / "prefect" / "prefect.db"


def database_url(home: Home) -> str:
    return f"sqlite+aiosqlite:///{database_file(home)}"


def is_damage(error: BaseException | None) -> bool:
    """Whether an error from using the database is the fault of what it holds."""
    while error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _NOT_DAMAGE or isinstance(error, OSError | MemoryError):
            return False
        error = error.__cause__
    return True


def is_damaged(path: Path, thorough: bool = False) -> bool:
    """Check the file's structure; if `thorough`, also its indexes and that Prefect can read every row."""
    try:
        with closing(_read_only(path)) as con:
            if con.execute(f"PRAGMA {'integrity' if thorough else 'quick'}_check(1)").fetchone() != ("ok",):
                return True
        if thorough:
            _read_every_row(path)
    except Exception as error:
        return is_damage(error)
    return False


def has_automations(path: Path) -> bool:
    with suppress(sqlite3.Error), closing(_read_only(path)) as con:
        return bool(con.execute("SELECT 1 FROM automation LIMIT 1").fetchone())
    return False


def set_aside(home: Home) -> Path:
    """Move the database into `rescued/`, and say so."""
    damaged = database_file(home)
    home.rescued.mkdir(exist_ok=True)
    kept = home.rescued / f"prefect_{datetime.now():%Y%m%d_%H%M%S_%f}.db"
    for ending in ("-shm", "-wal", ""):  # the log first, so that it can never be applied to a new database
        if (part := Path(f"{damaged}{ending}")).exists():
            part.replace(f"{kept}{ending}")
    note_recovery(
        home, f"Prefect's database was damaged, so its run history starts afresh; it is kept as {kept}"
    )
    return kept


def copy_blocks(damaged: Path, fresh: Path) -> None:
    """Carry the saved blocks over, since notifications may depend on one. All of them, or it raises."""
    from prefect.server.database.orm_models import Base
    from sqlalchemy import NullPool, create_engine

    configuration = Base.metadata.tables["configuration"]
    queries = {Base.metadata.tables[name]: Base.metadata.tables[name].select() for name in _BLOCK_TABLES}
    queries[configuration] = configuration.select().where(configuration.c.key == "ENCRYPTION_KEY")
    source = create_engine("sqlite://", creator=lambda: _read_only(damaged), poolclass=NullPool)
    target = create_engine("sqlite://", creator=lambda: sqlite3.connect(fresh), poolclass=NullPool)
    with source.connect() as old, target.begin() as new:
        for table, query in queries.items():
            new.execute(table.delete())
            for row in old.execute(query).mappings():
                new.execute(table.insert(), dict(row))


def _read_every_row(path: Path) -> None:
    from prefect.server.database.orm_models import Base
    from sqlalchemy import NullPool, create_engine

    with create_engine("sqlite://", creator=lambda: _read_only(path), poolclass=NullPool).connect() as con:
        for table in Base.metadata.tables.values():
            for _ in con.execute(table.select()):
                pass


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
