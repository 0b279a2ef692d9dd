"""A column of dates. pandas reads them; what is left to decide is whether the day or the month comes first."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tasks.files.names import VENDORS
from tasks.files.table import Table
from warehouse.errors import InputError

DAY, MAX_STAMPS = 86_400, 1_000_000
# The clock of a date that stands for a month or a quarter.
WHOLE_PERIOD = -1
_CLEAR = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%Y %b %d")
# Each order of the parts, by what comes first, with the formats that only it takes.
_ORDERS = {
    "year": ("%y %m %d",),
    "day": ("%d %m %y", "%d %m %Y", "%d%m%Y"),
    "month": ("%m %d %y", "%m %d %Y", "%m%d%Y"),
}
_MONTHS = {
    name[:length]: names[:3]
    for names in VENDORS["months"]
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
_FILLER = re.compile(VENDORS["date_filler"])
_PERIOD = re.compile(r"([0-9]{4})(?:(?:-|[- ]?M)([0-9]{2})|[- ]?Q([1-4]))")
# The day, and then perhaps a time, AM or PM, a word for UTC, and an offset.
_STAMP = re.compile(
    r"(?ais)(.*?)(?:(?:[T\s,_]+|(?<=\d):(?=\d\d:\d\d:))(\d\d?:\d\d(?::\d\d)?)(?:[.,]\d+)?\s*([AP]M)?"
    r"\s*(?:(Z|UTC|GMT)|[A-Z][A-Z/_]*)?\s*([+-]\d\d(?::?\d\d)?)?)?$"
)
# A folder of files repeats the same few thousand dates. By format: those seen, and their `_readings`.
_known: dict[str | None, tuple[pa.Array, np.ndarray]] = {}


def check_date_format(date_format: str) -> None:
    sample = datetime(2021, 11, 23, tzinfo=UTC)
    try:
        if pd.to_datetime(sample.strftime(date_format), format=date_format).date() == sample.date():
            return
    except (ValueError, re.error):
        pass
    raise InputError(f"--date-format {date_format!r} must give the day, month and year, as '%d/%m/%Y' does")


def not_a_date(date_format: str | None) -> str:
    return f"does not fit --date-format {date_format!r}" if date_format else "is not a date"


@lru_cache(maxsize=2**16)
def is_date(text: str) -> bool:
    """Whether text has the look of a date, as a mere number has not."""
    parts = _plain(_STAMP.sub(r"\1", text[:80], count=1)).split()
    numbers = " ".join("1" if part in _MONTHS else part for part in parts)
    return bool(re.fullmatch(r"\d{1,4} \d\d? \d{1,4}", numbers))


def read_dates(table: Table, column: int, date_format: str | None) -> np.ndarray:
    """Each row's days since 1970, clock, and lead over UTC in seconds. NaN where it has none; shape (3, rows)."""
    cells = table.texts(column)
    texts, known = _known.pop(date_format, (pa.array([], pa.string()), np.empty((0, 6))))
    if (which := pc.index_in(cells, texts)).null_count:
        if len(new := cells.filter(which.is_null()).unique()) > MAX_STAMPS:
            raise InputError(f"has more than the limit of {MAX_STAMPS:,} different times; export daily bars")
        texts = pa.concat_arrays([texts, new])
        known, which = np.vstack([known, _readings(new.to_pylist(), date_format)]), pc.index_in(cells, texts)
    if len(texts) < 2**15:
        _known[date_format] = texts, known
    readings = _with_numbers(known.T.take(which.to_numpy(), axis=1))
    return readings[[_choose_order(table, column, readings[:3]), 3, 4]]


@lru_cache(maxsize=2**16)
def _plain(text: str) -> str:
    """A date's parts with spaces between, and its month in English."""
    if period := _PERIOD.fullmatch(text):
        return f"{period[1]} {period[2] or 3 * int(period[3]) - 2} 1"
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))
    words = re.findall(r"[0-9]+|[^\W0-9_]+", bare)
    parts = [_MONTHS.get(word, word) for word in words if not _FILLER.fullmatch(word)]
    whole = len(parts) == 3 or (len(parts) == 1 and len(parts[0]) == 8)
    return " ".join(parts) if whole and not re.search(r"^\d+,\d|:", bare) else ""


@lru_cache(maxsize=2**17)
def _clock(time: str, half: str, utc: str, offset: str) -> tuple[float, float]:
    with suppress(ValueError):
        stamp = pd.Timestamp(f"1970-01-01 {time}{half}{offset or 'Z' * bool(utc)}")
        seconds = stamp.tz_localize(None).timestamp()
        return seconds, seconds - stamp.timestamp() if stamp.tz else np.nan
    return 0, np.nan


def _readings(texts: list[str], date_format: str | None) -> np.ndarray:
    """For each text: its day in each of `_ORDERS`, its clock and offset, and the number that it is."""
    stamps = [_STAMP.findall(text[:80])[0] for text in texts]
    written, clocks = [stamp[0] for stamp in stamps], np.array([_clock(*stamp[1:]) for stamp in stamps])
    if date_format:
        # The format need not cover a time, nor ISO dates.
        iso = [] if "%Y-%d" in date_format else ["%Y-%m-%d"]
        days = _days(written, [re.sub(r"[T\s_,:]*%[HI].*", "", date_format), *iso])
        days = np.where(np.isnan(days), _days(texts, [re.sub("%[zZ]", "", date_format)]), days)
        return np.column_stack([days, days, days, clocks, np.full(len(texts), np.nan)])
    clocks[[bool(_PERIOD.fullmatch(text)) for text in written], 0] = WHOLE_PERIOD
    orders = [_days(list(map(_plain, written)), _CLEAR + formats) for formats in _ORDERS.values()]
    return np.column_stack([*orders, clocks, pd.to_numeric(pd.Series(texts), errors="coerce")])


def _days(texts: list[str], formats: Sequence[str]) -> np.ndarray:
    """By the first format that fits. Years before 1800 or after 2199 are placeholders."""
    cells, days = np.array(texts, object), np.full(len(texts), np.nan)
    for form in formats:
        # pandas takes these two words for dates, whatever the format.
        if (left := np.isnan(days) & ~np.isin(cells, ["now", "today"])).any():
            read = pd.to_datetime(cells[left], format=form, errors="coerce").as_unit("s")
            if "%y" in form:
                read = read.where(read.year <= date.today().year, read - pd.DateOffset(years=100))
            likely = (read.year >= 1800) & (read.year < 2200)
            days[left] = np.where(likely, read.to_numpy().view(int) // DAY, np.nan)
    return days


def _with_numbers(readings: np.ndarray) -> np.ndarray:
    """Read numbers as Unix time or a spreadsheet's days, unless most are dates such as 20240131."""
    rows = np.isfinite(readings[5])
    if not rows.any() or np.isfinite(readings[:3, rows]).any(axis=0).mean() > 0.9:
        return readings
    numbers, size = readings[5, rows], np.abs(readings[5, rows])
    if np.median(size) >= 1e8 or (np.median(size) >= DAY and not (numbers % 900).any()):
        units = 1000.0 ** np.searchsorted([4e9, 4e12, 4e15], size)
        # Exchanges have changed their unit within a file, but near 1970 a number's size does not tell it.
        seconds = numbers / (units.max() if (size / units < 1e8).any() else units)
        seconds[np.abs(seconds) >= 4e9], readings[4, rows] = np.nan, 0
    else:
        # Day numbers before 1970 are as likely to be R's, SAS's or Stata's, which count from other years.
        seconds = (np.where((numbers >= 25_569) & (numbers < 73_000), numbers, np.nan) - 25_569) * DAY
    readings[:3, rows], readings[3, rows] = np.divmod(seconds.round(), DAY)
    return readings


def _choose_order(table: Table, column: int, days: np.ndarray) -> int:
    """The one of `_ORDERS` in which every date is one. It is never guessed from the spacing of days."""
    dated, settled = np.isfinite(days).any(axis=0), (days[0] == days[1]) & (days[1] == days[2])
    if (settled == dated).all():
        return 0
    wrong = np.isnan(days) & dated
    table.refuse(
        min(wrong, key=np.sum), column, "has its day and month in another order than the other dates"
    )
    possible = np.flatnonzero(~wrong.any(axis=1))
    # Days read as two-digit years scatter over decades.
    spans = np.ptp(days[possible][:, dated], axis=1)
    order, *rivals = possible[spans <= spans.min() + 366]
    for rival in rivals:
        if (differs := dated & (days[order] != days[rival])).any():
            row = differs.argmax()
            one, other = (
                pd.to_datetime(days[[order, rival], row], unit="D").strftime("%d %B %Y").str.lstrip("0")
            )
            formats = " or ".join(_format(table.text(row, column), each) for each in (order, rival))
            table.refuse(differs, column, f"can be {one} or {other}; pass --date-format {formats}")
    # A spreadsheet set to another country converts days 1 to 12, wrongly, and leaves the rest as text.
    steps = np.diff(days[order, dated])
    if (
        (steps < 0).any()
        and (steps > 0).any()
        and (pd.to_datetime(days[0, settled], unit="D").day <= 12).all()
    ):
        table.refuse(settled, column, "may have had day and month swapped by a spreadsheet; use the original")
    table.notes.append(f"dates have the {list(_ORDERS)[order]} first")
    return order


def _format(text: str, order: int) -> str:
    """The `strptime` format, in quotes, of a date written as three numbers."""
    form = list(_ORDERS.values())[order][bool(re.match(r"\d+\D+\d+\D+\d{4}|\d{8}", text))]
    gap = re.match(r"\d{1,2}(\D+)", text)
    return repr(form.replace(" ", gap[1] if gap else ""))
