"""What a symbol's page draws, as JSON that DuckDB writes for many symbols at a time.

Each file in sql/symbol gives JSON for the symbols in `batch`, and its name is that JSON's key. A day is
written as its `age`: calendar days before the symbol's newest bar. Lists are in no order unless they say so.
"""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from tasks.report.queries import SQL
from warehouse.tables import Connection, batched

# Each batch scans the large tables once, and is held in memory.
BATCH_SYMBOLS = 125


def symbol_data(con: Connection, symbols: Sequence[str]) -> Iterator[tuple[str, Markup]]:
    """Each symbol and its JSON, which is safe inside a script element."""
    queries = {path.stem: path.read_text("utf-8") for path in sorted((SQL / "symbol").glob("*.sql"))}
    for batch in batched(symbols, BATCH_SYMBOLS):
        con.execute("CREATE OR REPLACE TEMPORARY TABLE batch AS FROM chosen WHERE symbol IN ?", [batch])
        parts = {key: dict(con.execute(query).fetchall()) for key, query in queries.items()}
        for symbol in batch:
            members = ",".join(f'"{key}":{part[symbol]}' for key, part in parts.items() if symbol in part)
            yield symbol, Markup("{" + members.replace("<", r"\u003c") + "}")
