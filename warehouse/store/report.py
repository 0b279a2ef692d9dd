"""Running the report's queries, which read its symbols from the temporary table `chosen`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from warehouse.database import MEMORY_LIMIT
from warehouse.tables import QUERIES, Connection, column, query

FOLDER = QUERIES / "report"

Row = dict[str, Any]


@contextmanager
def reading(con: Connection, symbols: Sequence[str]) -> Iterator[Connection]:
    """A cursor with `chosen` filled, which keeps the report's temporary tables from the caller."""
    with con.cursor() as reader:
        # Without a limit, DuckDB would keep every block that it reads.
        reader.execute(f"SET memory_limit = '{MEMORY_LIMIT}'")
        reader.execute(query("report/chosen"), {"symbols": list(symbols)})
        yield reader


def records(con: Connection, name: str, **parameters: object) -> list[Row]:
    answer = con.execute(query(f"report/{name}"), parameters)
    columns = [column[0] for column in answer.description]
    return [dict(zip(columns, row, strict=True)) for row in answer.fetchall()]


def regime_names(con: Connection) -> list[list[str]]:
    """Each list of names that a fit has given its ranks."""
    return column(con, "SELECT DISTINCT regimes FROM fits WHERE len(regimes) > 0 ORDER BY 1")


def model_types(con: Connection) -> dict[str, str | None]:
    """The class of each model that has ever run, or None for a user's own."""
    return dict(con.execute(query("report/model_types")).fetchall())


def symbol_parts(con: Connection, symbols: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each query in the folder `symbol`, the JSON that it gives for each of these chosen symbols."""
    con.execute("CREATE OR REPLACE TEMPORARY TABLE batch AS FROM chosen WHERE symbol IN ?", [symbols])
    paths = sorted((FOLDER / "symbol").glob("*.sql"))
    return {path.stem: dict(con.execute(path.read_text("utf-8")).fetchall()) for path in paths}
