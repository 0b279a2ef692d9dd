"""From a table's cells to each symbol's rows of numbers."""

import re
from collections.abc import Iterator
from itertools import groupby, permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.files.dates import not_a_date, read_dates
from tasks.files.layout import no_close
from tasks.files.names import BAR_FIELDS, VENDORS, is_ticker, meaning
from tasks.files.not_prices import are_returns
from tasks.files.numbers import any_filled, find_decimal, is_number, matches, read_numbers, to_floats
from tasks.files.opening import Options
from tasks.files.table import Layout, Table
from tasks.prices.incoming import clean_symbol
from warehouse.errors import InputError

# `day`, `clock` and `offset` are as from `read_dates`. `source` and `line` say where the row came from.
ROW = np.dtype(
    [("day", "i4"), ("clock", "i4"), ("offset", "f4"), ("source", "i4"), ("line", "i4")]
    + [(field, float) for field in BAR_FIELDS]
)
Found = list[tuple[str, np.ndarray]]
MAX_REMARKS = 100_000
_BEGUN_DATE = re.compile(r"\d(\S*$|\d*[-/.;,]\d)")


def read_rows(table: Table, options: Options, as_prices: bool) -> Found:
    """Each symbol's rows, of dtype `ROW`. The symbol is "" if the table does not give it."""
    series = _wanted(table, options, as_prices)
    _note_columns(table, series)
    if table.header.date_parts:
        table = _with_whole_dates(table, *table.header.date_parts)
    found: Found = []
    for date, block in groupby(series.items(), lambda each: each[1]["date"]):
        found += _read_block(table, date, dict(block), options)
    only_closes = all(len(fields) == 2 for fields in series.values())
    if only_closes and not all(map(is_ticker, series)) and _are_bars([rows["close"] for _, rows in found]):
        raise no_close(table.header.names)
    return found


def _wanted(table: Table, options: Options, as_prices: bool) -> Layout:
    """The columns of the symbol that is asked for, or else all but a wide file's words and returns."""
    series = table.header.series
    if chosen := {name: fields for name, fields in series.items() if name.upper() == options.symbol}:
        return chosen
    if not table.header.wide or len(series) == 1:
        return series
    numeric, prices = {}, {}
    for name, fields in series.items():
        if matches(cells := table.columns[fields["close"]], r"^\D{0,4}\d").any():
            numeric[name] = fields
            returns = any(are_returns(to_floats(cells[:500], "close", mark)) for mark in ".,")
            if not returns and meaning(name).field != "derived":
                prices[name] = fields
    return prices if prices and as_prices else numeric


def _note_columns(table: Table, series: Layout) -> None:
    used = {column for fields in series.values() for column in fields.values()} | {*table.header.date_parts}
    first = sorted(next(iter(series.values()), {}).items(), key=lambda each: each[1])
    read = ", ".join(f"{field} from {table.name(column)!r}" for field, column in first)
    table.notes.append(read + f"; likewise for {len(series) - 1:,} more" * (len(series) > 1))
    if table.header.body > 1:
        table.notes.append(f"the values begin at {table.unit} {table.header.body + 1}")
    if ignored := [
        name[:40] for column, name in enumerate(table.header.names) if name and column not in used
    ]:
        more = f" and {len(ignored) - 20:,} more" * (len(ignored) > 20)
        table.notes.append(f"ignored {', '.join(map(repr, ignored[:20]))}{more}")


def _with_whole_dates(table: Table, year: int, month: int, day: int) -> Table:
    table.notes.append(f"the year is from {table.name(year)!r}, and the month from {table.name(month)!r}")
    years, months, days = (
        pc.replace_substring_regex(table.texts(n), r"\.0$", "") for n in (year, month, day)
    )
    whole = pc.binary_join_element_wise(years, months, days, "-")
    # A total or a repeated header stays as it is.
    return table.with_column(day, pc.if_else(pc.utf8_is_digit(days), whole, days))


def _read_block(
    table: Table, date: int, series: Layout, options: Options
) -> Iterator[tuple[str, np.ndarray]]:
    """The symbols that share a column of dates."""
    numeric = [
        (field, column) for own in series.values() for field, column in own.items() if field in BAR_FIELDS
    ]
    # A row without a close counts only for its dividend or split, whatever its other cells say.
    closes = [column for field, column in numeric if field in {"close", "adj_close", "dividend", "split"}]
    priced = any_filled(table, closes)
    stamps = read_dates(table, date, options.date_format)
    dated = np.isfinite(stamps[0])
    _check_undated(table, date, closes, dated, priced, options.date_format)
    if not (kept := dated & priced).any():
        return
    table.keep(dated).check_widths(priced[dated])
    table.note(dated & ~priced, "skipped, without a close")
    table, stamps = table.keep(kept), stamps[:, kept]
    english = bool(re.search(r"(?i)date|time|^$", table.header.names[date]))
    decimal = options.decimal or find_decimal(table, [column for _, column in numeric], english)
    if decimal == ",":
        table.notes.append("numbers have a decimal comma")
    for name, fields in series.items():
        rows = _numbers(table, stamps, fields, decimal)
        yield from _by_symbol(table, fields["symbol"], rows) if "symbol" in fields else [(name, rows)]


def _check_undated(
    table: Table, date: int, closes: list[int], dated: np.ndarray, priced: np.ndarray, date_format: str | None
) -> None:
    """A row may lack a date if it is a comment, the header once more, or a total or note below the last date."""
    last, skipped = np.flatnonzero(dated).max(initial=-1), np.zeros(len(dated), bool)
    # A row is labelled in its first column, unless that belongs to a table beside this one.
    label = date if any(fields["date"] != date for fields in table.header.series.values()) else 0
    said = priced | any_filled(table, [date, label])
    for row in np.flatnonzero(said & ~dated)[:MAX_REMARKS]:
        cells = table.row(row)
        has_price = any(is_number(cells[column]) for column in closes)
        is_note = not has_price and not any(_BEGUN_DATE.match(cells[n]) for n in (label, date))
        is_total = any(re.fullmatch(VENDORS["summary"], cells[n]) for n in (label, date))
        is_comment = cells == table.header.names or cells[0].startswith("# ")
        skipped[row] = is_comment or (0 <= last < row and (is_note or is_total))
        if not skipped[row]:
            advice = "" if date_format or last >= 0 else "; daily bars are needed, or pass --date-format"
            raise table.refusal(row, date, not_a_date(date_format) + advice)
    if skipped.sum() == MAX_REMARKS:
        raise InputError(f"reaches the limit of {MAX_REMARKS:,} rows without a date")
    table.note(skipped, "skipped, as a note or a total")


def _numbers(table: Table, stamps: np.ndarray, fields: dict[str, int], decimal: str) -> np.ndarray:
    rows = np.zeros(len(table.lines), ROW)
    rows["day"], rows["clock"], rows["offset"], rows["line"] = *stamps, table.lines
    for field in BAR_FIELDS:
        rows[field] = read_numbers(table, fields[field], field, decimal) if field in fields else np.nan
        if field in fields and table.name(fields[field]).lower() in VENDORS["unsigned"]:
            rows[field] = np.where(rows[field] == 0, np.nan, np.abs(rows[field]))
    if "adj_close" not in fields:
        rows["adj_close"] = rows["close"] / np.where(rows["divisor"] > 0, rows["divisor"], np.nan)
    elif np.isnan(rows["close"]).all():
        rows["close"] = rows["adj_close"]
        # Without the raw close, a raw open, high and low cannot be put on the adjusted basis.
        if np.mean((rows["close"] < rows["low"]) | (rows["close"] > rows["high"])) > 0.01:
            table.notes.append("ignored the open, high and low, which are not adjusted as the close is")
            rows["open"] = rows["high"] = rows["low"] = np.nan
    return rows


def _are_bars(columns: list[np.ndarray]) -> bool:
    """Whether columns with unknown names behave as one symbol's open, high, low and close."""
    return (4 <= len(columns) <= 12 and len(set(map(len, columns))) == 1) and any(
        sum(np.mean((low <= column) & (column <= high)) > 0.95 for column in columns) >= 4
        and np.mean(high < 1.1 * low) > 0.5
        for high, low in permutations(columns, 2)
    )


def _by_symbol(table: Table, column: int, rows: np.ndarray) -> Found:
    coded = table.columns[column].combine_chunks().dictionary_encode(null_encoding="encode")
    # An apostrophe or `="..."` keeps a spreadsheet from taking a code for a number.
    names = [re.sub("^('|=\")", "", name or "") for name in coded.dictionary.cast(pa.string()).to_pylist()]
    # CoinMarketCap calls every coin 2781, its number for the dollar.
    describes = meaning(table.header.names[column]).field == "name"
    if names == [""] or (len(names) == 1 and describes and (names[0].isdigit() or not is_ticker(names[0]))):
        table.notes.append(f"{table.name(column)!r} holds no ticker, so it is not the symbol")
        return [("", rows)]
    codes = coded.indices.to_numpy()
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    found = []
    for name, group in zip(names, groups, strict=True):
        try:
            found.append((clean_symbol(name), rows.take(group)))
        except InputError as error:
            raise table.refusal(group[0], column, "is not a symbol; give every row its own") from error
    return found
