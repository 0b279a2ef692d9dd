"""A batch's stored regimes, forecasts or risk, as arrays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from models.arrays import Ints
from models.protocol import AnyModel
from tasks.evaluate.days import Days
from warehouse.store import scores
from warehouse.tables import Connection

PART_ROWS = 60_000

# A scorer takes a `Batch`, and yields the names of tables with rows for them.
Scored = Iterator[tuple[str, pa.Table]]


@dataclass
class Batch:
    """Scopes to score, all of which have rows."""

    con: Connection
    scopes: Mapping[str, scores.Scope]
    models: Mapping[str, AnyModel]

    @cached_property
    def days(self) -> Days:
        return Days.read(self.con, {name: scope.first_row for name, scope in self.scopes.items()})

    @property
    def first_row(self) -> date:
        return min(scope.first_row for scope in self.scopes.values())


@dataclass(frozen=True)
class StoredRows:
    """Rows by series (one symbol, model and horizon) and then by date. A row whose bar is gone is left out.

    `day` is the number of each row's bar. ``record[name]`` is any other column, with NaN for NULL; a column
    of text holds places in ``names[name]``.
    """

    days: Days
    series: Ints
    day: Ints
    columns: dict[str, NDArray[Any]]
    names: dict[str, list[str]]

    @classmethod
    def read(cls, batch: Batch, days: Days, query: str, **parameters: Any) -> StoredRows:
        """`query` names one that selects the places of symbol and model, then horizon, date, live and any others."""
        names = {"model": sorted({model for scope in batch.scopes.values() for model in scope.models})}
        table = scores.read(batch.con, query, symbols=days.symbols, models=names["model"], **parameters)
        symbol, horizon, model = (
            table[name].to_numpy().astype(int) for name in ("symbol", "horizon", "model")
        )
        day = days.find(symbol, table["date"].to_numpy())
        series = (symbol * (horizon.max(initial=0) + 1) + horizon) * len(names["model"]) + model
        order = np.argsort(series * len(days.date) + day, kind="stable")
        order = order[day.take(order) >= 0]
        columns = {}
        for name in set(table.column_names) - {"symbol", "date"}:
            column = table[name]
            if pa.types.is_string(column.type):
                names[name] = sorted(column.unique().to_pylist())
                column = pc.index_in(column, pa.array(names[name], pa.string()))
            elif column.null_count:
                column = column.fill_null(np.nan)  # several times faster than leaving it to `to_numpy`
            columns[name] = column.to_numpy().take(order)
        return cls(days, series.take(order), day.take(order), columns, names)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def parts(self) -> Iterator[StoredRows]:
        """Whole symbols, in few enough rows that scoring them stays in the processor's cache."""
        ends = run_bounds(self.days.symbol.take(self.day))
        for part in runs(ends[:-1] // PART_ROWS):
            rows = slice(ends[part.start], ends[part.stop])
            columns = {name: column[rows] for name, column in self.columns.items()}
            yield replace(self, series=self.series[rows], day=self.day[rows], columns=columns)

    def rows_of(self, model: str) -> Ints:
        """For each row, that of `model` with the same symbol, horizon and date; -1 where there is none."""
        if model not in self.names["model"]:
            return np.full(len(self.day), -1)
        horizon = self["horizon"]
        nth_horizon = (np.cumsum(np.bincount(horizon) > 0) - 1).take(horizon)
        keys = nth_horizon * len(self.days.date) + self.day
        own = np.flatnonzero(self["model"] == self.names["model"].index(model))
        table = np.full(keys.max() + 1, -1)
        table[keys[own]] = own
        return table.take(keys)

    def labels(self, rows: Ints) -> dict[str, Any]:
        """The symbol and model of `rows`, as Arrow columns."""
        return {
            "symbol": texts(self.days.symbol[self.day[rows]], self.days.symbols),
            "model": texts(self["model"][rows], self.names["model"]),
        }


def run_bounds(keys: Ints) -> Ints:
    """Where each run of equal keys starts, and where the last one ends."""
    is_bound = np.ones(len(keys) + 1, bool)
    is_bound[1:-1] = keys[1:] != keys[:-1]
    return np.flatnonzero(is_bound)


def runs(keys: Ints) -> list[slice]:
    return [slice(*ends) for ends in pairwise(run_bounds(keys))]


def texts(places: Ints, names: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(places.astype(np.int32), pa.array(names, pa.string()), safe=False)


def numbers(values: NDArray[Any]) -> pa.Array:
    """An Arrow column in which NaN and infinity are NULL."""
    return pa.array(values, mask=~np.isfinite(values))
