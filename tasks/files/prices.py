"""From price files to one series a symbol."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tasks.files.daily import Source, daily_series
from tasks.files.header import sought_prices
from tasks.files.names import is_ticker
from tasks.files.not_prices import only_prices
from tasks.files.opening import Options, check_file, naming, read_tables, stem, unpack
from tasks.files.rows import Found, read_rows
from tasks.files.table import Table
from tasks.prices.incoming import PriceSeries, clean_symbol
from tasks.progress import Progress, silent
from warehouse.errors import InputError

MAX_BYTES = 2**30


def read_prices(
    paths: Sequence[Path],
    *,
    symbol: str | None = None,
    as_prices: bool = True,
    progress: Progress = silent,
    understood: dict[str, list[str]] | None = None,
    **reading: str | None,
) -> list[PriceSeries]:
    """One series a symbol, in alphabetical order, or `InputError` if a file is damaged, ambiguous or not daily.

    `reading` takes the other fields of `Options`. Without `as_prices`, the values may have any frequency and sign,
    and stand in the column of closes. `understood` is filled with what to tell of each file or sheet.
    """
    options = Options(None if symbol is None else clean_symbol(symbol), **reading)
    sought = sought_prices(options.columns, as_prices)
    for path in paths:
        with naming(path):
            check_file(path, MAX_BYTES)
    sources: list[Source] = []
    pieces, files = defaultdict(list), {}
    for done, path in enumerate(paths, 1):
        with naming(path):
            unpacked = unpack(path, MAX_BYTES)
        while unpacked:  # Each file's bytes are let go once they are cells.
            with naming(file := unpacked[0][0]):
                tables = read_tables(*unpacked.pop(0), options, sought)
            for name, rows in _read_file(file, tables, sources, options, as_prices):
                pieces[name].append(rows)
                files[name] = file
        progress("Reading files", done, len(paths))
    series = (
        daily_series(name, np.concatenate(pieces.pop(name)), sources, options, as_prices)
        for name in sorted(pieces)
    )
    read = list(filter(None, series))
    if understood is not None:
        understood |= {source.name: list(dict.fromkeys(source.notes)) for source in sources}
    return only_prices(read, files) if as_prices else read


def _read_file(
    file: str, tables: list[Table], sources: list[Source], options: Options, as_prices: bool
) -> Found:
    """Each table is added to `sources`, where its rows point."""
    found = []
    for table in tables:
        where = f"{file}, sheet {table.sheet!r}" if table.sheet else file
        with naming(where):
            for name, rows in read_rows(table, options, as_prices):
                rows["source"] = len(sources)
                found.append((clean_symbol(name) if name else _sheet_symbol(table, len(tables)), rows))
        sources.append(Source(where, table.unit, table.notes))
    with naming(file):
        return _settle_symbols(found, options.symbol, file)


def _sheet_symbol(table: Table, sheets: int) -> str:
    if table.sheet and is_ticker(table.sheet) and not re.fullmatch(r"(19|20)\d\d", table.sheet):
        return table.sheet
    if sheets > 1:
        raise InputError("is one of several sheets with prices, and names no symbol; choose one with --sheet")
    return ""


def _settle_symbols(found: Found, symbol: str | None, file: str) -> Found:
    """The option, else what the content says, else the file's name."""
    names = sorted({name for name, _ in found})
    if symbol and len(names) > 1 and not (found := [each for each in found if each[0] == symbol]):
        listed = ", ".join(names[:5]) + ", ..." * (len(names) > 5)
        raise InputError(f"holds {len(names)} symbols ({listed}); leave --symbol out or name one of them")
    if all(np.isnan(rows["close"]).all() for _, rows in found):
        raise InputError("holds no prices")
    try:
        return [(symbol or name or clean_symbol(stem(file)), rows) for name, rows in found]
    except InputError as error:
        raise InputError(f"{error}; pass --symbol") from error
