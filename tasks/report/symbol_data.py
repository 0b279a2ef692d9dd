"""What a symbol's page draws, as JSON that DuckDB writes for many symbols at a time.

Each of the warehouse's queries for it gives JSON for the symbols in `batch`, and its name is that JSON's key. A day is
written as its `age`: calendar days before the symbol's newest bar. Lists are in no order unless they say so.
"""

from collections.abc import Iterator, Sequence

from warehouse.store.report import symbol_parts
from warehouse.tables import Connection, batched

# Each batch scans the large tables once, and is held in memory.
BATCH_SYMBOLS = 125


def symbol_data(con: Connection, symbols: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each symbol and its JSON."""
    for batch in batched(symbols, BATCH_SYMBOLS):
        parts = symbol_parts(con, batch)
        for symbol in batch:
            members = ",".join(f'"{key}":{part[symbol]}' for key, part in parts.items() if symbol in part)
            yield symbol, "{" + members + "}"
