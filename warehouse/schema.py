"""Bringing a database up to this release's tables, views and comments."""

import hashlib
import tomllib
from pathlib import Path

import duckdb

from warehouse.errors import InputError
from warehouse.store import meta, work_queue
from warehouse.tables import Connection, column, transaction

_HERE = Path(__file__).parent
MIGRATIONS = sorted((_HERE / "migrations").glob("*.sql"))
VERSION = len(MIGRATIONS)
# The views that other views read. They are made first, in this order.
_READ_BY_VIEWS = (
    "store.signals",
    "model_regimes",
    "regimes",
    "forecasts",
    "store.openings",
    "store.outcome_dates",
    "store.portfolio_days",
    "portfolio_values",
    "portfolio_risk",
    "portfolio_regimes",
    "market_regimes",
    "coverage",
    "current_regimes",
)


def check_version(con: Connection) -> int:
    """Give the database's format version (0 if it is empty), and refuse one from a newer release."""
    try:
        version = int(meta.get(con, "version") or 0)
    except duckdb.CatalogException:
        return 0
    if version > VERSION:
        raise InputError(
            f"this warehouse has format {version} and this release reads up to {VERSION}; "
            "upgrade regime-warehouse"
        )
    return version


def migrate(con: Connection) -> None:
    """Apply the missing migrations. Views and comments are code, so they are remade when they differ."""
    version = check_version(con)
    views = {path.stem: path.read_text("utf-8") for path in sorted((_HERE / "views").glob("*.sql"))}
    comments = [path.read_text("utf-8") for path in sorted((_HERE / "comments").glob("*.toml"))]
    digest = hashlib.sha256(repr((views, comments)).encode()).hexdigest()
    if version == VERSION and meta.get(con, "definitions") == digest:
        return
    with transaction(con):
        for view in column(
            con, "SELECT schema_name || '.' || view_name FROM duckdb_views() WHERE NOT internal"
        ):
            con.execute(f"DROP VIEW {view}")
        for migration in MIGRATIONS[version:]:
            con.execute(migration.read_text("utf-8"))
        for name in dict.fromkeys([*_READ_BY_VIEWS, *views]):
            con.execute(f"CREATE VIEW {name} AS {views[name]}")
        _comment(con, tomllib.loads("\n".join(comments)))
        meta.put(con, "version", str(VERSION))
        meta.put(con, "definitions", digest)
        work_queue.add(con, column(con, "SELECT symbol FROM symbols"), "publish", "report")


def _comment(con: Connection, comments: dict[str, dict[str, str]]) -> None:
    """`_` describes a table; `[any]` describes the columns that mean the same wherever they stand."""
    relations = con.execute("""
        SELECT table_schema, table_name, table_type = 'VIEW', list(column_name)
        FROM information_schema.tables JOIN information_schema.columns
            USING (table_catalog, table_schema, table_name)
        WHERE table_catalog = current_database() GROUP BY ALL
    """).fetchall()
    statements = []
    for schema, table, is_view, columns in relations:
        name = table if schema == "main" else f"{schema}.{table}"
        own = comments.get(name, {})
        texts = comments["any"] | comments.get(own.get("_like", ""), {}) | own
        targets = {f"{'VIEW' if is_view else 'TABLE'} {name}": "_"}
        targets |= {f'COLUMN {name}."{field}"': field for field in columns}
        statements += [
            f"COMMENT ON {target} IS $text${texts[key]}$text$;"
            for target, key in targets.items()
            if key in texts
        ]
    con.execute("\n".join(statements))
