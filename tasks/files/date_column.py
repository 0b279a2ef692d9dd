"""A table's dates: which rows have one, and whether the day or the month comes first."""

import re
from datetime import date, datetime
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.files.dates import DAY, NO_DATE, NO_ZONE, ORDERS, Reading, read_date
from tasks.files.numbers import MISSING
from tasks.files.table import Table
from warehouse.errors import InputError


def check_date_format(date_format: str) -> None:
    sample = datetime.fromisoformat("2021-11-23T00:00Z")
    try:
        if datetime.strptime(sample.strftime(date_format), date_format).date() == sample.date():
            return
    except (ValueError, re.error):
        pass
    raise InputError(f"--date-format {date_format!r} must give the day, month and year, as '%d/%m/%Y' does")


def read_dates(table: Table, date_format: str | None) -> tuple[Table, np.ndarray]:
    """The table without its remarks and totals, and each row's day, clock and offset, shape (rows, 3)."""
    readings = _readings(table, date_format)
    dated = readings[:, :3].max(axis=1) != NO_DATE
    last = np.flatnonzero(dated).max(initial=-1)
    for row in np.flatnonzero(~dated).tolist():
        if not _is_remark(table, row, below=0 <= last < row):
            cause = f"does not fit --date-format {date_format!r}" if date_format else "is not a date"
            advice = "" if date_format or last >= 0 else "; daily bars are needed, or pass --date-format"
            raise table.refusal(row, table.header.date, cause + advice)
    table, readings = table.keep(dated), readings[dated]
    if not len(readings):
        raise InputError("holds no prices")
    return table, readings[:, [_choose_order(table, readings[:, :3]), 3, 4]]


def _readings(table: Table, date_format: str | None) -> np.ndarray:
    cells = table.columns[table.header.date]
    if pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type):
        return _typed_readings(cells)
    if pa.types.is_nested(cells.type):
        raise table.refusal(0, table.header.date, "is not a date")
    coded = cells.combine_chunks().dictionary_encode(null_encoding="encode")
    texts = coded.dictionary.to_pylist()
    flat = np.fromiter(chain.from_iterable([read_date(str(text), date_format) for text in texts]), np.int32)
    return flat.reshape(-1, len(Reading._fields))[coded.indices.to_numpy()]


def _typed_readings(cells: pa.ChunkedArray) -> np.ndarray:
    zone = getattr(cells.type, "tz", None)
    stamps = cells.cast(pa.timestamp("s", zone), safe=False)
    utc, local = (
        each.cast(pa.int64()).fill_null(NO_DATE * DAY).to_numpy()
        for each in (stamps, pc.local_timestamp(stamps))
    )
    days, clock = np.divmod(local, DAY)
    days[(days < -62_000) | (days > 84_000)] = NO_DATE  # Before 1800 or after 2199: a placeholder.
    offset = local - utc if zone else np.full(len(days), NO_ZONE)
    return np.stack([days, days, days, clock, offset], axis=1, dtype=np.int32, casting="unsafe")


def _is_remark(table: Table, row: int, below: bool) -> bool:
    """A comment, the header once more, a row without values, or a total or note `below` the last date."""
    cells = [table.text(row, column) for column in range(len(table.columns))]
    said = [cell for cell in cells if cell.lower() not in MISSING]
    if not said or cells == table.header.names or cells[0].startswith("# "):
        return True
    if below and len(said) == 1 and " " in said[0] and len(re.findall(r"[^\W\d]{4}", said[0])) > 1:
        return True
    return below and not (said[0][0].isdigit() or cells[table.header.date][:1].isdigit())


def _choose_order(table: Table, days: np.ndarray) -> int:
    """The one of `ORDERS` in which every row is a date. It is never guessed from the spacing of days."""
    column = table.header.date
    settled = (days[:, 0] == days[:, 1]) & (days[:, 1] == days[:, 2])
    if settled.all():
        return 0
    wrong = days == NO_DATE
    possible = np.flatnonzero(~wrong.any(axis=0))
    if not possible.size:
        row = wrong[:, wrong.sum(axis=0).argmin()].argmax()
        raise table.refusal(row, column, "has its day and month in another order than the other dates")
    # Days read as two-digit years scatter over decades.
    spans = np.ptp(days[:, possible], axis=0)
    order, *rivals = possible[spans <= spans.min() + 366]
    for rival in rivals:
        if (differs := days[:, order] != days[:, rival]).any():
            row = differs.argmax()
            choices = [f"{_as_date(days[row, each]):%d %B %Y}".lstrip("0") for each in (order, rival)]
            formats = [_format(table.text(row, column), ORDERS[each]) for each in (order, rival)]
            cause = f"can be {' or '.join(choices)}; pass --date-format {' or '.join(map(repr, formats))}"
            raise table.refusal(row, column, cause)
    # A spreadsheet set to another country converts days 1 to 12, wrongly, and leaves the rest as text.
    steps = np.diff(days[:, order])
    if (
        settled.any()
        and all(_as_date(day).day <= 12 for day in days[settled, 0])
        and steps.min() < 0 < steps.max()
    ):
        cause = "may have had its day and month swapped by a spreadsheet; import the original file"
        raise table.refusal(settled.argmax(), column, cause)
    return order


def _as_date(day: np.integer) -> date:
    return np.datetime64(int(day), "D").item()


def _format(text: str, order: str) -> str:
    """The `strptime` format of a date written as three numbers."""
    year = "%Y" if re.match(r"\d+\D+\d+\D+\d{4}|\d{8}", text) else "%y"
    gap = re.match(r"\d{1,2}(\D+)", text)
    return (gap[1] if gap else "").join({"y": year, "m": "%m", "d": "%d"}[part] for part in order)
