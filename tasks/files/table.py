"""A file's cells below its header, each with the line that it came from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.errors import InputError

TOP_ROWS, MAX_CELLS, MAX_COLUMNS = 200, 250_000_000, 100_000
_PADDING = ' "\t\r\n\u00a0\u202f\u3000\ufeff\u200b\u200e\u200f\x1a'

Row = list[str]
# The column of each field, by symbol; under "" if the header names none.
Layout = dict[str, dict[str, int]]


class Header(NamedTuple):
    """`body` is the first row below it, from 0. It is `wide` if each column is taken for one symbol's closes.

    `date_parts` are the columns of the year, month and day, where a date is spread over three.
    """

    names: Row
    body: int
    series: Layout
    wide: bool = False
    date_parts: tuple[int, ...] = ()


class Sought(NamedTuple):
    """A kind of table: how its header is found among the first rows, and what to say of rows that have none."""

    find_header: Callable[[list[Row]], Header | None]
    lacking: Callable[[list[Row]], str]


@dataclass(frozen=True)
class Table:
    """One column for each of the header's names, of text or of floats.

    `lines` and `widths` give each row's number in the file and its count of cells. Only text has a `separator`,
    and only a workbook with several sheets a `sheet`. `notes` collects what the user should be told.
    """

    header: Header
    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    widths: np.ndarray
    separator: str | None = None
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def unit(self) -> str:
        return "line" if self.separator else "row"

    def keep(self, rows: np.ndarray) -> "Table":
        if rows.all():
            return self
        columns = [column.filter(rows) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows], widths=self.widths[rows])

    def with_column(self, column: int, cells: pa.ChunkedArray) -> "Table":
        return replace(self, columns=[*self.columns[:column], cells, *self.columns[column + 1 :]])

    def texts(self, column: int) -> pa.ChunkedArray:
        return self.columns[column].cast(pa.string()).fill_null("")

    def row(self, row: int | np.integer) -> Row:
        return [self.text(row, column)[:200] for column in range(len(self.columns))]

    def name(self, column: int) -> str:
        return self.header.names[column][:40] or f"column {column + 1}"

    def text(self, row: int | np.integer, column: int) -> str:
        cell = self.columns[column][int(row)].as_py()
        return "" if cell is None else str(cell).removesuffix(".0" if isinstance(cell, float) else "")

    def refuse(self, rows: np.ndarray, column: int, cause: str) -> None:
        """Refuse the first of the rows where the mask is true, if there is one."""
        if rows.any():
            raise self.refusal(rows.argmax(), column, cause)

    def refusal(self, row: int | np.integer, column: int, cause: str) -> InputError:
        where = f"{self.unit} {self.lines[row]}: {self.name(column)}"
        return InputError(f"{where} {self.text(row, column)[:60]!r} {cause}")

    def note(self, rows: np.ndarray, what: str) -> None:
        if count := int(rows.sum()):
            more = f" and {count - 1:,} more" * (count > 1)
            self.notes.append(f"{what}: {self.unit} {self.lines[rows.argmax()]}{more}")

    def check_widths(self, rows: np.ndarray) -> None:
        """A cell too many, or too few in one of `rows`, moves the numbers into other columns."""
        named = max(column for column, name in enumerate(self.header.names, 1) if name)
        # Some programs leave out blank cells at the end of every row.
        usual = min(named, int(np.median(self.widths[:-1]))) if len(rows) > 1 else named
        short = (self.widths < usual) & (rows | (self.lines == self.lines[-1]))
        wrong = short | (self.widths > len(self.header.names))
        if self.separator and wrong.any():
            row = wrong.argmax()
            cause = f"of {named} cells: it is cut off or lacks one"
            if not short[row]:
                cause = f"cells and the header {named}; quote numbers that hold {self.separator!r}, or name each column"
            raise InputError(f"line {self.lines[row]} has {self.widths[row]} {cause}")


def trim(row: Iterable[str]) -> Row:
    return [cell.strip(_PADDING) for cell in row]


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise InputError(
            f"has more than the limit of {MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns; split it"
        )


def assemble(header: Header, cells: pa.Table, lines: np.ndarray, separator: str | None = None) -> Table:
    """Trim the cells, count each row's, and leave out empty rows. A cell that a row lacks comes as null."""
    columns, named = [], len(header.names)
    widths, used = np.zeros(len(lines), np.int32), np.zeros(len(lines), bool)
    for number, column in enumerate(cells.columns, 1):
        present = filled = column.is_valid().to_numpy()
        if column.type == pa.string():
            column = pc.utf8_trim(column, _PADDING).fill_null("")
            filled = pc.binary_length(column).to_numpy() > 0
        widths[present if number <= named else filled] = number
        used |= filled
        columns.append(column)
    columns += [pa.chunked_array([pa.repeat("", len(lines))])] * (named - len(columns))
    return Table(header, columns[:named], lines, widths, separator).keep(used)
