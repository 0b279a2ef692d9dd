"""A batch's stored regimes or forecasts, as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from models.arrays import Ints
from tasks.evaluate.days import Days
from warehouse.tables import Connection


@dataclass(frozen=True)
class Record:
    """Rows by series (one symbol, model and horizon) and then by date. A row whose bar is gone is left out.

    `model` indexes `models` and `day` is the number of the row's bar. ``record[name]`` is another column,
    with NaN for NULL.
    """

    days: Days
    models: list[str]
    series: Ints
    model: Ints
    horizon: Ints
    day: Ints
    columns: dict[str, NDArray[Any]]

    @classmethod
    def read(cls, con: Connection, days: Days, query: str) -> Record:
        """`query` selects symbol, model, horizon, date, live and any other columns, for ``$symbols``."""
        table = con.sql(query, params={"symbols": days.symbols}).to_arrow_table()
        models = sorted(table["model"].unique().to_pylist())
        symbol, model = _places(table["symbol"], days.symbols), _places(table["model"], models)
        horizon = table["horizon"].to_numpy().astype(int)
        day = days.find(symbol, table["date"].to_numpy())
        series = (symbol * (horizon.max(initial=0) + 1) + horizon) * len(models) + model
        order = np.argsort(series * len(days.date) + day, kind="stable")
        order = order[day[order] >= 0]
        others = table.drop_columns(["symbol", "model", "horizon", "date"])
        columns = {name: others[name].to_numpy()[order] for name in others.column_names}
        return cls(days, models, series[order], model[order], horizon[order], day[order], columns)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def labels(self, rows: Ints) -> dict[str, Any]:
        """The symbol and model of `rows`, as Arrow columns."""
        return {
            "symbol": texts(self.days.symbol[self.day[rows]], self.days.symbols),
            "model": texts(self.model[rows], self.models),
        }

    def spans(self) -> pa.Table:
        """Each series' first and last date, its rows, and the bars between that have none."""
        bounds = run_bounds(self.series)
        first, last, sizes = self.day[bounds[:-1]], self.day[bounds[1:] - 1], np.diff(bounds)
        return pa.table(
            self.labels(bounds[:-1])
            | {
                "first_date": self.days.date[first],
                "last_date": self.days.date[last],
                "days": sizes,
                "missing_days": last + 1 - first - sizes,
            }
        )


def run_bounds(keys: Ints) -> Ints:
    """Where each run of equal keys starts, and where the last one ends. Keys are not negative."""
    return np.flatnonzero(np.diff(keys, prepend=-1, append=-2))


def texts(places: Ints, names: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(places.astype(np.int32), pa.array(names, pa.string()))


def _places(column: pa.ChunkedArray, names: Sequence[str]) -> Ints:
    return pc.index_in(column, pa.array(names, pa.string())).to_numpy().astype(int)
