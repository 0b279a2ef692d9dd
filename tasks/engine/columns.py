"""Building Arrow tables from many small pieces, without a table for each."""

from typing import Any

import numpy as np
import pyarrow as pa

from models.outputs import Lists


class TableBuilder:
    """Collects runs of rows. Within a run, each column is as `models.outputs.Columns` describes."""

    def __init__(self) -> None:
        self._lengths: list[int] = []
        self._runs: list[dict[str, Any]] = []

    def add(self, columns: dict[str, Any]) -> None:
        self._lengths.append(
            next(len(values) for values in columns.values() if isinstance(values, np.ndarray))
        )
        self._runs.append(columns)

    def table(self) -> pa.Table:
        run_of_row = np.repeat(np.arange(len(self._runs), dtype=np.int32), self._lengths)
        return pa.table({name: self._column(name, run_of_row) for name in self._runs[0]})

    def _column(self, name: str, run_of_row: np.ndarray) -> pa.Array:
        values = [run[name] for run in self._runs]
        arrays = [value for value in values if isinstance(value, np.ndarray | Lists)]
        if not arrays:
            column = pa.array(values, from_pandas=True)
            return (column.dictionary_encode() if column.type == pa.string() else column).take(run_of_row)
        if isinstance(arrays[0], np.ndarray) and arrays[0].ndim == 1:
            column = pa.array(np.concatenate(arrays), from_pandas=True)
        else:
            flat, lengths = map(np.concatenate, zip(*map(_as_lists, arrays), strict=True))
            column = pa.ListArray.from_arrays(np.append(0, lengths).cumsum().astype(np.int32), flat)
        if len(arrays) == len(values):
            return column
        present = np.array([value is not None for value in values])[run_of_row]
        return column.take(pa.array(present.cumsum() - 1, mask=~present))


def _as_lists(column: np.ndarray | Lists) -> Lists:
    return (
        column if isinstance(column, Lists) else Lists(column.ravel(), np.full(len(column), column[0].size))
    )
