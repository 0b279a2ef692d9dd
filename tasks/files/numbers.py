"""Numbers as people write them. Arrow reads the digits; what is left to decide is the decimal mark."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.files.names import CURRENCY_CODES, VENDORS
from tasks.files.table import Table

EITHER_WAY = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
IN_DOUBT = "can have a decimal or a thousands mark; pass --decimal . or --decimal ,"
_BLANKS = pa.array({form(text) for text in VENDORS["blank"] for form in (str, str.upper, str.title)})
_CURRENCY = rf"(?:[A-Z]{{0,2}}[$€£¥￥₹₩₺₽₪円]|{CURRENCY_CODES}|GBp|Rs|kr|zł)"
_GROUPS = {".": " \u00a0\u202f\u2009'\u2019,", ",": " \u00a0\u202f\u2009'\u2019."}
# Indian numbers have groups of two. A number with an exponent has no groups, so either mark will do.
_NUMBERS = {
    mark: re.compile(
        rf"""'? (?: [-\u2212+]? (?:{_CURRENCY}\s*)? | {_CURRENCY} \s* [-\u2212+] )
        (?: (?: \d+ | [1-9]\d{{0,2}} (?:[{groups}]\d{{2,3}})* [{groups}]\d{{3}} ) (?:[{mark}]\d*)?
            | [{mark}]\d+ | \d+ (?:[.,]\d*)? [eE][+-]?\d+ )
        \s* (?: {_CURRENCY} | % | p | (?P<multiple>{"|".join(VENDORS["multiples"])})\.? )?""".replace(
            r"\d", "[0-9]"
        ),
        re.VERBOSE,
    )
    for mark, groups in _GROUPS.items()
}
_ONES = bytes.maketrans(b"23456789", b"1" * 8)


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBERS.values())


def matches(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells.cast(pa.string()), pattern).fill_null(False).to_numpy()


def any_filled(table: Table, columns: list[int]) -> np.ndarray:
    """Which rows hold something in one of the columns, other than a mark for nothing."""
    blanks = [
        pc.is_in(cells, _BLANKS) if cells.type == pa.string() else cells.is_null(nan_is_null=True)
        for cells in (table.columns[column] for column in columns)
    ]
    return ~np.all([blank.to_numpy() for blank in blanks], axis=0)


def proven_decimal(table: Table, columns: list[int]) -> str | None:
    """The mark that more numbers fit. A few rows nearly always tell; at worst, a column such as `Change %`."""
    for group, rows in product((columns, range(len(table.columns))), (20, None)):
        texts = [table.columns[each][:rows] for each in group if table.columns[each].type == pa.string()]
        if not texts:
            break
        shapes, which = _shapes(pa.concat_arrays([chunk for text in texts for chunk in text.chunks]))
        point, comma = (np.isfinite([_factor(s, mark, True) for s in shapes])[which].sum() for mark in ".,")
        if point != comma:
            return "." if point > comma else ","
    return None


def find_decimal(table: Table, columns: list[int], english: bool) -> str:
    """The decimal mark of a table's numbers. Refuses if they are all like 1,234 and nothing else tells."""
    if proven := proven_decimal(table, columns):
        return proven
    for column in columns:
        cells = table.columns[column]
        # English names without semicolons come with decimal points, unless the prices cross from 998 to 1.002.
        plain = english and table.separator != ";"
        if cells.type == pa.string() and (not plain or matches(cells, r"\d,\d{3}|^9\d\d$").any()):
            table.refuse(matches(cells, EITHER_WAY), column, IN_DOUBT)
    return "."


def read_numbers(table: Table, column: int, field: str, decimal: str) -> np.ndarray:
    """A column as floats, NaN where blank. Anything else that is no number is refused."""
    numbers = to_floats(table.columns[column], field, decimal)
    if field in {"open", "high", "low", "volume"} and np.isinf(numbers).any():
        failed = np.isinf(numbers) & matches(table.columns[column], "^#")
        table.note(failed, f"left the {field} blank, for a formula's error")
        numbers = np.where(failed, np.nan, numbers)
    if (wrong := np.isinf(numbers)).any():
        text, cause = table.text(wrong.argmax(), column), "; correct it or leave it blank"
        if is_number(text) and not _NUMBERS[decimal].fullmatch(text):
            cause = f" with the decimal mark {decimal!r}; correct it or pass --decimal"
        table.refuse(wrong, column, "is not a number" + cause)
    return numbers


def to_floats(cells: pa.ChunkedArray, field: str, decimal: str) -> np.ndarray:
    """NaN where a cell is blank, and infinite where it is no number."""
    if cells.type != pa.string() or decimal == ".":
        with suppress(pa.ArrowInvalid):
            cells[:50].cast(pa.float64())  # Failing on every cell of a column is slow.
            return cells.cast(pa.float64()).to_numpy()
    if field == "split":
        ratio = pc.extract_regex(cells, r"(?s)^(?P<new>.*?) ?(?:(?::|/|for) ?(?P<old>[1-9]\d*))?$")
        new, old = (to_floats(part, "", decimal) for part in ratio.flatten())
        return new / np.nan_to_num(old, nan=1)
    shapes, which = _shapes(cells.combine_chunks())
    factors = np.array([_factor(shape, decimal, field == "volume") for shape in shapes])[which]
    signs = set("".join(shapes)) - set("01")
    bare = cells if np.isfinite(factors).all() else pc.if_else(np.isfinite(factors), cells, "1")
    digits = bare = pc.utf8_rtrim(pc.utf8_ltrim(bare, "".join(signs - {decimal})), "".join(signs))
    for group in signs & set(_GROUPS[decimal]):
        digits = pc.replace_substring(digits, group, "")
    if signs & {"e", "E"}:
        digits = pc.if_else(matches(bare, "[eE]"), bare, digits)
    numbers = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy() * factors
    return np.where(np.abs(factors) > 1, numbers.round(2), numbers)


def _shapes(cells: pa.Array) -> tuple[list[str], np.ndarray]:
    """With every digit but 0 made a 1, a column has few different cells. Gives those, and which each cell is."""
    nulls, offsets, text = cells.buffers()
    buffers = [nulls, offsets, pa.py_buffer(text.to_pybytes().translate(_ONES))]
    coded = pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset).dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy()


@lru_cache(maxsize=2**16)
def _factor(text: str, decimal: str, scaled: bool) -> float:
    """What the digits are multiplied by, for a sign or the M of a `scaled` number. NaN if blank, else infinite."""
    number = _NUMBERS[decimal].fullmatch(text)
    if not number or (number["multiple"] and not scaled):
        return np.nan if text.lower() in VENDORS["blank"] else np.inf
    return VENDORS["multiples"].get(number["multiple"], 1) * (-1 if re.match(r"\D*[-\u2212]", text) else 1)
