"""Regime names, and tables of moves between regimes."""

import math
from collections.abc import Sequence

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.protocol import TransitionTable


def regime_names(count: int) -> tuple[str, ...]:
    """Names for two to five regimes in rising order of volatility."""
    return ("calm", *("normal", "elevated", "high")[: count - 2], "volatile")


def surely_volatile(probabilities: Floats, days: Bools) -> Floats:
    """(T, R) `probabilities`, with all of it on the last regime on these `days`."""
    sure = probabilities.copy(order="K")
    sure[np.flatnonzero(days)] = np.eye(probabilities.shape[1])[-1]
    return sure


def nullable(values: Floats) -> list[float | None]:
    """For a fit's parameters, with None where a number is unknown."""
    return [value if math.isfinite(value) else None for value in values.tolist()]


def count_pairs(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Floats:
    """How often each pair of codes occurs, leaving out pairs with a negative one."""
    cells = (rows * shape[1] + columns)[(rows >= 0) & (columns >= 0)]
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


def rows_to_one(table: Floats) -> Floats:
    return table / table.sum(axis=-1, keepdims=True)


def chances_of(counts: Floats) -> Floats:
    """From (R, R) counted moves. A regime that was never left is taken to last."""
    return rows_to_one(counts + np.diag(counts.sum(axis=1) == 0))


def full_table(names: Sequence[str], counts: Floats, probabilities: Floats) -> TransitionTable:
    """List every move of (R, R) tables."""
    sources = [name for name in names for _ in names]
    return TransitionTable(sources, [*names] * len(names), counts.ravel(), probabilities.ravel())
