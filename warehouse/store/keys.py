"""Key checks, in place of primary keys, which would double the size of the large tables."""

from collections.abc import Sequence
from datetime import date

from warehouse.errors import RunError
from warehouse.store import meta, runs
from warehouse.store.record import ROWS, TABLES, TRANSITIONS, Table
from warehouse.tables import Connection, batched

_OTHERS = (
    Table("symbols", ("symbol",)),
    Table("prices", ("symbol", "date")),
    Table("series", ("symbol", "date", "known_at")),
    Table("corporate_actions", ("symbol", "date", "kind")),
    Table("store.days", ("symbol", "date")),
    Table("holdings", ("portfolio", "date", "symbol")),
    TRANSITIONS,
)
_FITS = Table("fits", ("symbol", "fit_id"))
_SYMBOLS_AT_ONCE = 100


def check(con: Connection, symbols: Sequence[str]) -> None:
    """Refuse to go on if a row of these symbols stands twice."""
    checked_run = int(meta.get(con, "checked_run") or 0)
    # The record is too large to check whole each night, so only the dates written since the last check are.
    written = f"SELECT min(date), min(trained_through) FROM {ROWS} WHERE run_id > ?"
    [(day, fitted_on)] = con.execute(written, [checked_run]).fetchall()
    checks: list[tuple[Table, str, list[date]]] = [(table, "", []) for table in _OTHERS]
    checks += [(table, "AND date >= ?", [day]) for table in TABLES] + [
        (_FITS, "AND train_end >= ?", [fitted_on])
    ]
    for table, recent, since in checks:
        for some in batched(symbols, _SYMBOLS_AT_ONCE):
            twice = con.execute(
                f"""SELECT {", ".join(table.key)} FROM {table.name} WHERE {table.scope} BETWEEN ? AND ? {recent}
                GROUP BY ALL HAVING count(*) > 1 LIMIT 1""",
                [min(some), max(some), *since],
            ).fetchone()
            if twice:
                raise RunError(
                    f"{table.name} has two rows for {', '.join(map(str, twice))}; nothing was published"
                )
    meta.put(con, "checked_run", str(runs.newest_id(con)))
