"""A file's cells below its header, each with the line that it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.files.header import Header
from warehouse.errors import InputError

MAX_CELLS = 250_000_000
_SPACES = " \t\r\n\u00a0\u202f\u3000\ufeff\u200b\u200e\u200f\x1a"

# Rows of text cells, as an Arrow list array, and their line numbers.
Batch = tuple[pa.ListArray, np.ndarray]


@dataclass(frozen=True)
class Table:
    """One column of cells for each of the header's names. Only Parquet's are anything but text.

    Attributes
    ----------
    lines, widths, filled
        For each row: its number in the file, its cells, and its cells up to the last that is not blank.
    separator
        Of a text file; None for other kinds.
    sheet
        Its name, in a workbook that has several.
    """

    header: Header
    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    widths: np.ndarray
    filled: np.ndarray
    separator: str | None = None
    sheet: str | None = None

    @property
    def unit(self) -> str:
        return "line" if self.separator else "row"

    def keep(self, rows: np.ndarray) -> "Table":
        """The table of the rows where the mask is true."""
        if rows.all():
            return self
        columns = [column.filter(rows) for column in self.columns]
        return replace(
            self, columns=columns, lines=self.lines[rows], widths=self.widths[rows], filled=self.filled[rows]
        )

    def text(self, row: int, column: int) -> str:
        cell = self.columns[column][int(row)].as_py()
        return "" if cell is None else str(cell)

    def refusal(self, row: int, column: int, cause: str) -> InputError:
        """An error that shows one cell and where it is."""
        name = self.header.names[column][:40] or f"column {column + 1}"
        return InputError(f"{self.unit} {self.lines[row]}: {name} {self.text(row, column)[:60]!r} {cause}")


def trim(row: Iterable[str]) -> list[str]:
    return [cell.strip(_SPACES) for cell in row]


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"has more than the limit of {MAX_CELLS:,} cells; split it into several files")


def assemble(header: Header, batches: Iterable[Batch]) -> Table:
    """Turn rows of any length into columns, without the header's rows and blank ones."""
    pieces: list[list[pa.Array]] = [[] for _ in header.names]
    shapes, seen = [], 0
    for rows, lines in batches:
        cells = pc.utf8_trim(rows.flatten(), _SPACES)
        offsets = rows.offsets.to_numpy()
        starts, widths = offsets[:-1], np.diff(offsets)
        written = np.append(-1, np.flatnonzero(pc.binary_length(cells).to_numpy()))
        filled = written[np.searchsorted(written, offsets[1:]) - 1] + 1 - starts
        kept = (filled > 0) & (np.arange(seen, seen + len(rows)) >= header.body)
        seen += len(rows)
        check_size(seen * len(pieces))
        shapes.append(np.array([lines, widths, filled], np.int32)[:, kept])
        starts, widths = starts[kept], widths[kept]
        for column, piece in enumerate(pieces):
            piece.append(cells.take(pa.array(starts + column, mask=widths <= column)).fill_null(""))
    lines, widths, filled = np.concatenate(shapes, axis=1)
    return Table(header, [pa.chunked_array(piece) for piece in pieces], lines, widths, filled)
