"""How long users' queries take, inside DuckDB."""

import re
import statistics
import time
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.bench import Bench, Figures
from benchmarks.commands import regimes
from warehouse.tables import Connection

_SYMBOL = "S0250"


def queries(bench: Bench) -> Figures:
    """Every view and recipe, on the warehouse that `history` made, with a book of 50 added."""
    home, holdings = bench.folder / "history_this", bench.folder / "holdings.csv"
    pd.DataFrame({"symbol": [f"S{at:04}" for at in range(0, 500, 10)], "quantity": 100}).to_csv(
        holdings, index=False
    )
    regimes(home, "portfolio", "set", "example", holdings, "--date", "2023-01-03")
    regimes(home, "run")
    with duckdb.connect(home / "market.duckdb", read_only=True) as con:
        times = {title: _milliseconds(con, query) for title, query in (_views(con) | _recipes()).items()}
    for title in sorted(times, key=times.get, reverse=True):
        yield f"SQL: {title}", f"{times[title]:.0f} ms"


def _views(con: Connection) -> dict[str, str]:
    """Each public table and view, filtered to one symbol or portfolio if it has any."""
    columns = con.execute(
        "SELECT table_name, list(column_name) FROM information_schema.columns WHERE table_schema = 'main' GROUP BY ALL"
    ).fetchall()
    filters = {"portfolio": "WHERE portfolio = 'example'", "symbol": f"WHERE symbol = '{_SYMBOL}'"}
    return {
        view: f"FROM {view} " + next((text for name, text in filters.items() if name in names), "")
        for view, names in columns
    }


def _recipes() -> dict[str, str]:
    page = (Path(__file__).parents[1] / "docs" / "recipes.md").read_text("utf-8")
    page = page.replace("^GSPC", _SYMBOL).replace("^IXIC", "S0400").replace("2018-", "2023-")
    return {
        f"{section.splitlines()[0]} ({number})": query
        for section in page.split("\n## ")[1:]
        for number, query in enumerate(re.findall(r"```sql\n(.*?)```", section, re.DOTALL), start=1)
    }


def _milliseconds(con: Connection, query: str) -> float:
    """The median of five."""
    times = []
    for _ in range(5):
        started = time.perf_counter()
        con.sql(query).to_arrow_table()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)
