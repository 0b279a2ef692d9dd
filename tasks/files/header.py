"""Finding the header of a table of prices among a file's first rows."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from tasks.files.dates import is_date
from tasks.files.layout import (
    Heading,
    date_parts,
    lay_out,
    lists_symbols,
    names_a_close,
    names_a_field,
    written_dates,
)
from tasks.files.names import best_columns, is_ticker, meaning, split_name
from tasks.files.numbers import is_number
from tasks.files.table import Header, Row, Sought, trim
from warehouse.errors import InputError

_HEADER_ROWS = 12
# 20240131, a spreadsheet's day number, or Unix time.
_DATE_NUMBER = re.compile(r"-?\d{5,}(\.\d*(e\+?\d+)?)?( .*)?|0")


def sought_prices(columns: str | None, as_prices: bool) -> Sought:
    """`columns` names the columns in order, in place of any header."""
    given = trim(columns.split(",")) if columns is not None else []
    if given and not best_columns(given, "date"):
        raise InputError("--columns must name the date, as in date,open,high,low,close,volume")
    return Sought(partial(_find_header, given, as_prices), partial(_why_no_header, given))


def _find_header(given: Row, as_prices: bool, top: list[Row]) -> Header | None:
    """Titles and summaries look like tables too. The best has several dates, a close, and a name for its date."""
    found = {}
    for words, body, first in _tables(top):
        names = given + [""] * (len(first) - len(given)) if given else _names(words, first)
        date = _date_column(names, first)
        if date is None or len(first) < len(given):
            continue
        if given and not (_is_dated(first, date) or date_parts(names, first, date)):
            continue
        below = top[body : body + 10]
        end = next((n for n, row in enumerate(below) if row != names and _names_a_date(row)), None)
        few = sum(_is_dated(row, date) for row in below[:end]) < 2
        heading = Heading(names, first, date, [] if given else words, top[:body])
        found[few, heading.is_wide, meaning(names[date]).field != "date", body] = heading
    return lay_out(found[min(found)], as_prices) if found else None


def _why_no_header(given: Row, top: list[Row]) -> str:
    words, _, first = max(_tables(top), key=lambda table: len(table[2]), default=([], 0, []))
    begins = f"it begins {', '.join(next(filter(any, top), []))[:80]!r}"
    if given:
        return f"has no rows of {len(given)} cells with a date where --columns puts it; {begins}"
    if len(first) > 1 and (names := _names(words, first)):
        return f"has no column of dates among {', '.join(names)[:150]!r}; name that column Date"
    if len(first) > 1 and any(_is_dated(first, column) for column in range(len(first))):
        return f"has no header row; name its columns, as in --columns date,open,high,low,close; {begins}"
    return f"is not a table with columns such as Date and Close; {begins}"


def _tables(top: list[Row]) -> Iterator[tuple[list[Row], int, Row]]:
    """Each run of rows that hold only words, and the number and cells of the row of values after it."""
    words: list[Row] = []
    for values, run in groupby((n for n, row in enumerate(top) if any(row)), lambda n: _holds_values(top[n])):
        numbers = list(run)
        if values:
            yield words, numbers[0], top[numbers[0]]
        rows = [] if values else [top[n] for n in numbers[-_HEADER_ROWS:]]
        # TongDaXin sets its names apart by tabs, whatever separates its values.
        words = [row if len(row) > 1 else trim(row[0].split("\t")) for row in rows]
    if words:
        yield words, len(top), []


def _holds_values(row: Row) -> bool:
    """Whether a row has a date or numbers, unless those are symbols such as 7203."""
    if any(map(is_date, row)):
        return not (_names_a_date(row[:1]) and names_a_close(row))
    numbers = list(filter(is_number, row))
    codes = "" in (row[0], row[-1]) and all(re.fullmatch(r"\d{4,6}", cell) for cell in numbers)
    return bool(numbers) and not (codes or lists_symbols(row) or _names_a_date(row))


def _names_a_date(row: Row) -> bool:
    return any(len(name) > 3 and meaning(name).field == "date" for name in row)


def _is_dated(row: Row, column: int) -> bool:
    return column < len(row) and bool(is_date(row[column]) or _DATE_NUMBER.fullmatch(row[column]))


def _names(words: list[Row], first: Row) -> Row:
    """The row that names the columns. One with a fuller row below it is only a title."""
    if words and _lacks_its_corner(words[-1], first):
        words = [*words[:-1], ["", *words[-1]]]
    filled = [sum(map(bool, row[1:])) for row in words]
    full = [row for number, row in enumerate(words) if 0 < filled[number] == max(filled[number:])]

    def fitness(row: Row) -> tuple[bool, ...]:
        title = not any(row[2:]) and not _names_a_date(row) and any(map(_names_a_date, full))  # `Field,Close`
        close = names_a_close(row[any(map(is_date, first[:1])) :]) and not title
        return close, lists_symbols(row) or _names_a_date(row), meaning(row[0]).field != "other"

    return max(reversed(full), key=fitness, default=[])


def _lacks_its_corner(names: Row, first: Row) -> bool:
    """R gives its column of row names no cell in the header."""
    if len(names) != len(first) - 1 or not first[-1]:
        return False
    if named := best_columns(names, "date"):
        return _is_dated(first, named[0] + 1) and not _is_dated(first, named[0])
    return is_ticker(names[0]) or names_a_field(split_name(names[0])[0])


def _is_called_a_day(names: Row, first: Row, column: int) -> bool:
    """The names before `datetime` mean nothing else, unless they stand over a number or a time of day."""
    cell = "".join(first[column : column + 1])
    return meaning(names[column]).rank < meaning("datetime").rank and not is_number(cell) and ":" not in cell


def _date_column(names: Row, first: Row) -> int | None:
    """One that is called Date, else by name and content, else by content alone, else by name alone."""
    named = [column for column, name in enumerate(names) if meaning(name).field == "date"]
    named.sort(key=lambda column: meaning(names[column]).rank)
    # A damaged first date must not pass the choice on to a column such as the day of settlement.
    if named and (meaning(names[named[0]]) == meaning("date") or _is_called_a_day(names, first, named[0])):
        return named[0]
    dated = [column for column in named + written_dates(names, first) if _is_dated(first, column)]
    spread = [column for column in named if date_parts(names, first, column)]
    corner = [0] if names and not names_a_field(names[0]) and _is_dated(first, 0) else []
    return next(iter(dated + spread + corner + named), None)
