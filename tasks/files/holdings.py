"""From a file of holdings to its rows: positions and cash, without totals and remarks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.core.currencies import major
from tasks.files.amounts import KINDS, Amounts, read_amounts
from tasks.files.dates import not_a_date, read_dates
from tasks.files.holding_rows import currency_of_cash, is_cash, without_remarks
from tasks.files.names import meaning
from tasks.files.opening import Options, naming, read_tables, unpack
from tasks.files.table import Header, Row, Sought, Table
from tasks.prices.incoming import clean_symbol
from warehouse.errors import InputError

MAX_BYTES, MAX_ROWS, MAX_SYMBOLS = 2**24, 200_000, 5_000


@dataclass(frozen=True)
class HoldingsFile:
    """A file's rows. `dates` is None if it has no such column.

    Attributes
    ----------
    symbols
        "" for cash.
    currencies
        What each row says its currency is, or "".
    amounts
        The columns that could be read, the best first.
    faults
        Why others could not.
    """

    symbols: list[str]
    currencies: list[str]
    dates: np.ndarray | None
    amounts: list[Amounts]
    faults: Sequence[str] = ()


def read_holdings(path: Path, **reading: str | None) -> HoldingsFile:
    """Read a text, Parquet or workbook file. `reading` takes the fields of `Options`."""
    options = Options(**reading)
    with naming(path):
        [file, *others] = unpack(path, MAX_BYTES)
        if others:
            raise InputError("holds several files; unpack it first")
        [table, *more] = read_tables(*file, options, _HOLDINGS)
        if more:
            raise InputError(
                f"has holdings on {table.sheet!r} and {more[0].sheet!r}; choose one with --sheet"
            )
        if len(table.lines) > MAX_ROWS:
            raise InputError(f"has more than the limit of {MAX_ROWS:,} rows; split it by date")
        return _read(table, options.date_format, options.decimal)


def _find_header(top: list[Row]) -> Header | None:
    for index, names in enumerate(top):
        meanings = [meaning(name.replace("%", " percent "), "holdings_names") for name in names]
        best_last = sorted(enumerate(meanings), key=lambda pair: (pair[1].rank, pair[0]), reverse=True)
        fields = {found.field: column for column, found in best_last if found.field}
        # pandas leaves its index without a name.
        if "symbol" not in fields and len(names) == 2 and not names[0]:
            fields["symbol"] = 0
        if "symbol" in fields and fields.keys() & KINDS:
            for field, column in fields.items():
                if field in ("symbol", *KINDS) and names[column] and names.count(names[column]) > 1:
                    raise InputError(f"has two columns named {names[column]!r}; keep one")
            return Header(names, index + 1, {"": fields})
    return None


def _lacking(top: list[Row]) -> str:
    fullest = ", ".join(max(top, key=lambda row: sum(map(bool, row)), default=[]))
    return f"has no columns such as Symbol and one of Weight, Value or Quantity among {fullest[:150]!r}"


_HOLDINGS = Sought(_find_header, _lacking)


def _read(table: Table, date_format: str | None, decimal: str | None) -> HoldingsFile:
    fields = table.header.series[""]
    table, labels = without_remarks(table)
    if not labels:
        raise InputError("holds no holdings")
    table.check_widths(np.ones(len(labels), bool))
    dates = np.zeros(len(labels), int)
    if "date" in fields:
        days = read_dates(table, fields["date"], date_format)[0]
        table.refuse(np.isnan(days), fields["date"], not_a_date(date_format))
        dates = days.astype(int)
    symbols = ["" if is_cash(label) else clean_symbol(label) for label in labels]
    _check_symbols(table, symbols, dates.tolist())
    currencies = [
        major(own if symbol else currency_of_cash(label) or own)[0]
        for symbol, label, own in zip(symbols, labels, _optional(table, "currency"), strict=True)
    ]
    amounts, faults = _amounts(table, symbols, decimal, dates)
    return HoldingsFile(
        symbols, currencies, dates.astype("datetime64[D]") if "date" in fields else None, amounts, faults
    )


def _optional(table: Table, field: str) -> list[str]:
    column = table.header.series[""].get(field)
    return [""] * len(table.lines) if column is None else table.texts(column).to_pylist()


def _check_symbols(table: Table, symbols: list[str], dates: list[int]) -> None:
    lines: dict[tuple[int, str], int] = {}
    for row, key in enumerate(zip(dates, symbols, strict=True)):
        if key[1] and (first := lines.setdefault(key, table.lines[row])) != table.lines[row]:
            cause = f"stands twice, also on {table.unit} {first}; add its rows up into one"
            raise table.refusal(row, table.header.series[""]["symbol"], cause)
    held = {symbol for _, symbol in lines}
    if len(held) > MAX_SYMBOLS:
        raise InputError(f"has more than the limit of {MAX_SYMBOLS:,} symbols")
    if len(set(dates)) > max(len(lines) / 2, 1) and len(lines) == len(held) > 2:
        raise InputError(
            "has dates that look like those of purchases, not of whole portfolios; rename that column"
        )


def _amounts(
    table: Table, symbols: list[str], decimal: str | None, dates: np.ndarray
) -> tuple[list[Amounts], list[str]]:
    """A column with a fault is passed over if another one is sound."""
    fields = table.header.series[""]
    is_short = np.isin(np.char.lower(_optional(table, "side")), ["short", "s", "sell"])
    found, faults = [], []
    for kind in KINDS:
        if kind in fields:
            try:
                amounts = read_amounts(table, kind, fields[kind], decimal, dates)
                blank = np.isnan(amounts.numbers) & (np.array(symbols) != "")
                table.refuse(blank, fields[kind], "is blank; fill it in, or delete the row")
                found.append(
                    amounts._replace(numbers=np.where(is_short, -abs(amounts.numbers), amounts.numbers))
                )
            except InputError as fault:
                faults.append(fault)
    if not found:
        raise faults[0]
    return found, list(map(str, faults))
