"""The `runs` table."""

from datetime import UTC, datetime

from warehouse.tables import Connection, column, identifier

_FINISHED = "status IN ('completed', 'partial')"


def start(con: Connection, command: str, arguments: str, after: int) -> int:
    """Add a run, with an id above `after` and above all others. The caller holds the lock."""
    con.execute("UPDATE runs SET status = 'killed' WHERE status = 'running'")
    [(run_id,)] = con.execute(
        """INSERT INTO runs (run_id, command, arguments, status, started_at)
        SELECT greatest(max(run_id), ?) + 1, ?, ?, 'running', now() FROM runs RETURNING run_id""",
        [after, command, arguments],
    ).fetchall()
    return run_id


def finish(con: Connection, run_id: int, **values: object) -> None:
    columns = ", ".join(f"{identifier(name)} = ?" for name in values)
    con.execute(
        f"UPDATE runs SET finished_at = now(), {columns} WHERE run_id = ?", [*values.values(), run_id]
    )


def newest_id(con: Connection) -> int:
    return column(con, "SELECT coalesce(max(run_id), 0) FROM runs")[0]


def forget(con: Connection, run_id: int) -> None:
    con.execute("DELETE FROM runs WHERE run_id = ?", [run_id])


def unfinished_attempts(con: Connection, run_id: int) -> list[int]:
    """Earlier runs of the very same command that were cut short, since it last finished."""
    return column(
        con,
        f"""WITH same AS (
            SELECT * FROM runs WHERE (command, arguments) IN (SELECT (command, arguments) FROM runs WHERE run_id = $1)
        )
        SELECT run_id FROM same WHERE status IN ('killed', 'failed') AND run_id > (
            SELECT coalesce(max(run_id), 0) FROM same WHERE {_FINISHED}
        )""",
        [run_id],
    )


def nightly_before(con: Connection, run_id: int) -> int:
    """The last nightly that finished before this run, or 0."""
    query = f"SELECT coalesce(max(run_id), 0) FROM runs WHERE command = 'run' AND {_FINISHED} AND run_id < ?"
    return column(con, query, [run_id])[0]


def last_nightly_time(con: Connection) -> datetime | None:
    [seconds] = column(con, f"SELECT epoch(max(finished_at)) FROM runs WHERE command = 'run' AND {_FINISHED}")
    return seconds and datetime.fromtimestamp(seconds, UTC)
