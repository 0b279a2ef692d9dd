"""What nobody needs to say: a portfolio's calendar and currency, and which of a file's amounts to go by."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import numpy as np

from models.core.calendars import ALWAYS_OPEN, NEW_YORK, WEEKDAYS, build_calendar
from models.core.currencies import DOLLAR, major
from tasks.portfolios.currencies import Listing
from warehouse.errors import InputError

if TYPE_CHECKING:  # every night imports this module, and reads no file
    from tasks.files.amounts import Amounts
    from tasks.files.holdings import HoldingsFile

# The currencies that a bare "$" can stand for.
_DOLLARS = {DOLLAR, "AUD", "CAD", "HKD", "NZD", "SGD", "TWD"}
_A_WINTER_DAY = np.array(["2024-01-17"], "datetime64[D]")
# Values are in one currency if each is about the same multiple of its weight. Small weights are too rounded to tell.
_SAME_MULTIPLE, _SMALL_WEIGHT = 1.1, 0.02


def choose_calendar(members: Iterable[Listing]) -> str:
    """New York's, or else that of the exchange which closes last, so that a row knows that day's closes."""
    names = sorted({member.calendar for member in members})
    if NEW_YORK in names:
        return NEW_YORK
    exchanges = [name for name in names if name not in (ALWAYS_OPEN, WEEKDAYS)] or names[:1]
    if len(exchanges) == 1:
        return exchanges[0]
    day = _A_WINTER_DAY[0]
    return max(exchanges, key=lambda name: build_calendar(name, day, day).closes(_A_WINTER_DAY)[0])


def choose_currency(file: HoldingsFile, members: Collection[Listing]) -> str:
    """The one that the file's values are in, or else that of most members."""
    counts = Counter(major(member.currency)[0] for member in members if member.currency)
    usual = min(counts, key=lambda name: (-counts[name], name != DOLLAR, name), default=DOLLAR)
    stated = _currencies_of(file, file.amounts[0])
    if stated == {"$"}:
        return usual if usual in _DOLLARS else DOLLAR
    return min(stated) if len(stated) == 1 else usual


def choose_amounts(file: HoldingsFile, currency: str | None) -> Amounts:
    """Values, if they are in the portfolio's currency; else quantities; else weights."""
    weights = next((one.numbers for one in file.amounts if one.kind == "weight"), None)
    for amounts in file.amounts:
        if amounts.kind == "weight" or (amounts.kind == "quantity" and currency):
            return amounts
        if amounts.kind == "value" and _are_in(file, amounts, currency, weights):
            return amounts
    if not currency:
        raise InputError("the market has no currency, so give it weights")
    stated = ", ".join(sorted(_currencies_of(file, file.amounts[0])))
    raise InputError(
        f"has values in {stated} and the portfolio is in {currency}; give them in that, or give quantities"
    )


def _currencies_of(file: HoldingsFile, amounts: Amounts) -> set[str]:
    if amounts.kind != "value":
        return set()
    of_rows = {
        currency
        for symbol, currency in zip(file.symbols, file.currencies, strict=True)
        if symbol and currency
    }
    if amounts.currencies == {"$"} and len(of_rows) == 1 and of_rows <= _DOLLARS:
        return of_rows
    return set(amounts.currencies) or of_rows


def _are_in(file: HoldingsFile, values: Amounts, currency: str | None, weights: np.ndarray | None) -> bool:
    stated = _currencies_of(file, values)
    if (
        currency
        and len(stated) == 1
        and stated != {currency}
        and not (stated == {"$"} and currency in _DOLLARS)
    ):
        return False
    if weights is None or file.dates is not None:
        return len(stated) <= 1
    large = (np.abs(weights) >= _SMALL_WEIGHT) & ~np.isnan(values.numbers)
    multiples = np.abs(values.numbers[large] / weights[large])
    return bool(multiples.max() < _SAME_MULTIPLE * multiples.min()) if large.any() else len(stated) <= 1
