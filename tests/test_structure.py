"""Rules of the layout that import-linter cannot hold."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
SQL = re.compile(r"\.(execute|sql)\(|\b(SELECT .*FROM|INSERT INTO|DELETE FROM)\b")
# These run the user's own query, suggest one, or look after another program's SQLite file.
NOT_OUR_TABLES = {
    "flows/cli/sql.py",
    "flows/cli/demo.py",
    "flows/prefect/database.py",
    "tasks/sources/yahoo.py",
}


def test_only_the_warehouse_holds_sql():
    files = [path for package in ("flows", "tasks", "models") for path in (ROOT / package).rglob("*")]
    with_sql = {
        path.relative_to(ROOT).as_posix()
        for path in files
        if path.suffix == ".sql" or (path.suffix == ".py" and SQL.search(path.read_text("utf-8")))
    }
    assert with_sql == NOT_OUR_TABLES
