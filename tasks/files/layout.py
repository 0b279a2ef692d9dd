"""Which column holds what for which symbol, going by a header's names."""

import re
from collections import defaultdict
from typing import NamedTuple

from tasks.files.dates import is_date
from tasks.files.names import (
    BAR_FIELDS,
    CURRENCY_CODES,
    DECORATED,
    best_columns,
    is_ticker,
    meaning,
    split_name,
)
from tasks.files.table import Header, Layout, Row
from warehouse.errors import InputError

_SHORT_TICKER = re.compile(r"\^?[A-Za-z0-9]{1,5}([.=-][A-Z]{1,3})?")
_CLOSES, _RANGE = {"close", "adj_close"}, {"open", "high", "low"}


class Heading(NamedTuple):
    """A table's names, first row of values and column of dates; the rows of its header; and all rows above it."""

    names: Row
    first: Row
    date: int
    words: list[Row]
    above: list[Row]

    @property
    def dates(self) -> list[int]:
        """Bloomberg sets each symbol's dates and values side by side."""
        name = self.names[self.date]
        again = [
            n for n, other in enumerate(self.names) if len(name) > 3 and other.rstrip("._0123456789") == name
        ]
        return sorted({self.date, *again, *written_dates(self.names, self.first)})

    @property
    def others(self) -> Row:
        dates = {*self.dates, *date_parts(self.names, self.first, self.date)}
        return ["" if column in dates else name for column, name in enumerate(self.names)]

    @property
    def is_wide(self) -> bool:
        return not names_a_close(self.others)


def lay_out(heading: Heading, as_prices: bool) -> Header:
    names, others, dates, wide = heading.names, heading.others, heading.dates, heading.is_wide
    starts = [n for n in dates if n == heading.date or (n > heading.date and n - 1 not in dates)]
    symbols = next(iter(best_columns(others, "symbol") or best_columns(others, "name")), None)
    if wide:
        for start in starts:
            if not meaning(names[start]).field and names[start + 1 : start + 2] == [""]:
                others[start + 1] = names[start]  # The symbol stands over its dates.
        if symbols is not None and len(names[symbols]) <= 4 and is_ticker(names[symbols]):
            symbols = None  # In a row of symbols, `SYM` and `RIC` are two of them.
        series = _closes_by_name(others, symbols, as_prices)
    else:
        series = _fields_by_symbol(others, _symbol_row(heading))
    if len(series) == 1 and [names[start] for start in starts].count(names[heading.date]) > 1:
        raise InputError(f"has two columns named {names[heading.date]!r}; put each table's symbol above it")
    for fields in series.values():
        before = [start for start in starts if start < min(fields.values()) and len(series) > 1]
        fields["date"] = max(before, default=heading.date)
    if list(series) == [""] and symbols is not None:
        series[""]["symbol"] = symbols
    elif list(series) == [""]:
        series = {_symbol_above(heading.above): series[""]}
    return Header(names, len(heading.above), series, wide, date_parts(names, heading.first, heading.date))


def names_a_field(name: str) -> bool:
    """`Price` is none, since pandas puts it over the dates."""
    return name != "Price" and meaning(name).field in BAR_FIELDS


def written_dates(names: Row, first: Row) -> list[int]:
    """The columns that begin with a date, apart from a price that a spreadsheet has taken for one."""
    pairs = enumerate(zip(names, first, strict=False))
    return [n for n, (name, cell) in pairs if is_date(cell) and not names_a_field(name)]


def date_parts(names: Row, first: Row, day: int) -> tuple[int, ...]:
    """The columns of the year, month and day, if the column `day` holds only the day of the month."""
    lower = [name.lower() for name in names]
    if {"year", "month"} <= set(lower) and re.fullmatch(r"\d\d?(\.0)?", "".join(first[day : day + 1])):
        return lower.index("year"), lower.index("month"), day
    return ()


def lists_symbols(row: Row) -> bool:
    return row[0].lower() in {"ticker", "tickers", "symbol", "symbols"}


def names_a_close(row: Row) -> bool:
    """Whether any name is a close. Among tickers `NAV` is a ticker, and `C` needs its `O`, `H` and `L`."""
    names = list(filter(None, row))
    closes = [name for name in {*names, *(split_name(n)[0] for n in names)} if meaning(name).field in _CLOSES]
    if len(names) == 1 or _names_a_range(names):
        return bool(closes)
    tickers = sum(not meaning(name).field and bool(_SHORT_TICKER.fullmatch(name)) for name in names)
    return any(len(name) > 4 or (len(name) > 1 and 2 * tickers < len(names)) for name in closes)


def no_close(names: Row) -> InputError:
    listed = ", ".join(filter(None, names))
    return InputError(f"has no column of closing prices among {listed[:150]!r}; name that column Close")


def _names_a_range(names: Row) -> bool:
    return len(names) <= 20 and {meaning(name).field for name in names} >= _RANGE


def _symbol_row(heading: Heading) -> Row | None:
    """The row above or below the names that gives each column a symbol, or the first of a symbol's columns."""
    names = heading.others
    closes = best_columns(names, "close") or best_columns(names, "adj_close")
    bars = [column for column, name in enumerate(names) if meaning(name).field in BAR_FIELDS]
    for row in sorted(heading.words, key=lists_symbols)[::-1]:
        cells = [""] * len(names)
        for column in range(len(names)):
            cells[column] = "".join(row[column : column + 1]) or cells[column - 1]
        symbols, labelled = {cells[column] for column in bars}, lists_symbols(row) and any(row[1:])
        units = all(re.fullmatch(rf"{CURRENCY_CODES}|\W*", cell) for cell in symbols)
        if row is heading.names or "" in symbols or (not labelled and (units or names_a_close(row))):
            continue
        stray = row is heading.words[-1] and not row[0] and len(bars) > 1
        if len(symbols) >= len(closes) > 1 or (len(symbols) == 1 and (labelled or stray)):
            return cells
    return None


def _symbol_above(titles: list[Row]) -> str:
    """The symbol in a line such as `Ticker: AAPL`, or a lone code such as `AAPL.OQ`."""
    for line in (":".join(filter(None, row)) for row in titles):
        label, _, text = (part.strip(" :") for part in line.partition(":"))
        if meaning(label).field == "symbol" and is_ticker(text) and not meaning(text).field:
            return text
        if re.fullmatch(r"[A-Z0-9]+\.[A-Z]{1,2}", line):
            return line
    return ""


def _fields_by_symbol(names: Row, symbols: Row | None) -> Layout:
    """Pair each name with its cell in the row of `symbols`, or with the symbol that is part of it."""
    pairs = list(zip(names, symbols, strict=True)) if symbols else list(map(split_name, names))
    # Beside `Close_AAPL`, `Close_NOK` is not in crowns.
    several = sum(meaning(name).field == "close" and is_ticker(symbol) for name, symbol in pairs) > 1
    closes = [meaning(name).rank for name in names if meaning(name).field in _CLOSES]
    if not symbols and closes and not (several and min(closes) >= DECORATED):
        return {"": _fields(dict(enumerate(names)))}
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for column, (name, symbol) in enumerate(pairs):
        columns[symbol][column] = name
    series = {symbol: fields for symbol, own in columns.items() if _CLOSES & (fields := _fields(own)).keys()}
    if len(series) == 1 and not symbols and not is_ticker(only := next(iter(series))):
        return {"": _fields(columns[""]) | series[only]}  # `Gold price` names no symbol.
    return series


def _fields(names: dict[int, str]) -> dict[str, int]:
    columns, row, fields = list(names), list(names.values()), {}
    for field in BAR_FIELDS:
        best = best_columns(row, field)
        if len(best) > 1 and field in _CLOSES:
            raise InputError(f"has two columns of closes, {row[best[0]]!r} and {row[best[1]]!r}; remove one")
        if best:
            fields[field] = columns[best[0]]
    return fields


def _closes_by_name(names: Row, symbols: int | None, as_prices: bool) -> Layout:
    """Each column is one symbol's closes, unless the names show a table of bars that lacks its close."""
    listed = {column: name for column, name in enumerate(names) if name and column != symbols}
    lower = all(name == name.lower() != "volume" for name in listed.values())
    closes = {column: name for column, name in listed.items() if _may_be_symbol(name, lower)}
    if not as_prices and len(listed) == 1:
        closes = listed  # `Spread` is no price, but it can be a series.
    rest = {column: name for column, name in listed.items() if column not in closes}
    dropped = {meaning(name).field for name in rest.values()}
    crowded = len(closes) > 1 and (symbols is not None or "volume" in dropped)
    if dropped & _RANGE or _names_a_range(names) or not closes or crowded:
        raise no_close(names)
    if len(closes) == 1:
        [(column, name)] = closes.items()
        return {name if is_ticker(name) and symbols is None else "": _fields(rest) | {"close": column}}
    if len(set(closes.values())) < len(closes):
        raise InputError(f"has two columns named {max(closes.values(), key=names.count)!r}; remove one")
    return {name: {"close": column} for column, name in closes.items()}


def _may_be_symbol(name: str, lower: bool) -> bool:
    """Short words such as LOW and DAY are tickers too: in capitals, or where all names are in `lower` case."""
    field = meaning(name).field
    short = len(name) <= 4 and (name.isupper() or (lower and field != "other"))
    return short or field in {"", "value", "derived"}
