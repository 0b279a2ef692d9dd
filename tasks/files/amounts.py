"""A column of weights, values or quantities, as brokers and funds write them."""

import re
from typing import Literal, NamedTuple, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.files.names import CURRENCY_CODES
from tasks.files.numbers import EITHER_WAY, IN_DOUBT, proven_decimal, read_numbers
from tasks.files.table import Table
from warehouse.errors import InputError

Kind = Literal["value", "quantity", "weight"]
KINDS: tuple[Kind, ...] = get_args(Kind)
# Bare weights beyond this, singly or in sum, are far more often percents than leverage.
_MOST_LEVERAGE = 3
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "R$": "BRL", "$": "$", "¥": "JPY", "円": "JPY"}
_CURRENCY = re.compile("|".join([rf"(?<![A-Z])(?:{CURRENCY_CODES})(?![A-Z])", *map(re.escape, _SIGNS)]))


class Amounts(NamedTuple):
    """A number for each row, NaN where blank. Values may say their `currencies`, of which `$` is any dollar."""

    kind: Kind
    numbers: np.ndarray
    currencies: frozenset[str] = frozenset()


def read_amounts(table: Table, kind: Kind, column: int, decimal: str | None, dates: np.ndarray) -> Amounts:
    """Weights come back as fractions."""
    texts = table.texts(column).to_pylist()
    table = _with_minus_signs(table, column)
    numbers = read_numbers(table, column, kind, decimal or _decimal(table, kind, column, texts))
    percents = np.array(["%" in text for text in texts])
    if kind == "weight":
        return Amounts(kind, numbers / _whole(table, column, numbers, percents, dates))
    table.refuse(percents, column, "is a percentage; call the column Weight")
    named = currencies_in([table.header.names[column].upper()]) or currencies_in(texts)
    return Amounts(kind, numbers, named if kind == "value" else frozenset())


def currencies_in(texts: list[str]) -> frozenset[str]:
    return frozenset(_SIGNS.get(mark, mark) for text in texts for mark in _CURRENCY.findall(text))


def _with_minus_signs(table: Table, column: int) -> Table:
    """Accountants write (500), $(500) or 500- for a short."""
    cells = table.columns[column]
    if cells.type != pa.string():
        return table
    cells = pc.replace_substring_regex(cells, r"^([^\d()-]*)\( *([^()-]*\d[^()]*?) *\)(\D*)$", r"-\1\2\3")
    return table.with_column(column, pc.replace_substring_regex(cells, r"^([^-]*\d)-$", r"-\1"))


def _decimal(table: Table, kind: Kind, column: int, texts: list[str]) -> str:
    if proven := proven_decimal(table, [column]):
        return proven
    for row, text in enumerate(texts):
        if re.match(EITHER_WAY, text) and table.columns[column].type == pa.string():
            # Money has no third decimal. Other files that have decimal commas have semicolons too.
            if kind == "value" and (table.separator == ";" or "," in text):
                return "." if "," in text else ","
            if table.separator not in (",", None) or (kind == "weight" and "," in text):
                raise table.refusal(row, column, IN_DOUBT)
    return "."


def _whole(table: Table, column: int, numbers: np.ndarray, percents: np.ndarray, dates: np.ndarray) -> int:
    """What stands for the whole portfolio in a column of weights: 1 or 100."""
    weights = np.nan_to_num(numbers)
    if percents.any():
        table.refuse(~percents & (weights != 0), column, "has no % sign, unlike the other weights")
        return 100
    sums = np.bincount(np.unique(dates, return_inverse=True)[1], weights)
    total, largest = sums[np.abs(sums).argmax()], weights[np.abs(weights).argmax()]
    too_large = max(abs(total), abs(largest)) > _MOST_LEVERAGE
    says_percent = re.search(r"%|percent|pct", table.header.names[column], re.IGNORECASE)
    if says_percent and too_large:
        return 100
    # A spreadsheet shows 0.25 as 25%, under a header that says so.
    if too_large or (says_percent and not np.allclose(sums, 1, atol=0.02) and table.separator):
        raise InputError(
            f"the weights add up to {total:g} and the largest is {largest:g}, so they may be percents; "
            "write 25% or, under the header Weight, 0.25"
        )
    return 1
