"""Callers' arrays, checked and laid out as the kernels want them."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats, Ints

_MOST_CODES = 10_000


def as_floats(values: ArrayLike, name: str, order: Literal["C", "F"] = "C") -> Floats:
    """A contiguous, writable copy: any other kind of array would compile the kernels again."""
    try:
        return np.array(values, dtype=float, order=order)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers, with NaN for gaps: {error}") from error


def as_series(values: ArrayLike, name: str, columns: int | None = None, rows: int | None = None) -> Floats:
    """Turn a table of shape (T, D) or (T,) into series of shape (D, T)."""
    table = as_floats(values, name, order="F")
    if table.ndim not in (1, 2) or table.size == 0:
        raise ValueError(f"{name} must have shape (T, columns) or (T,) and not be empty; got {table.shape}")
    series = table.T.reshape(-1, len(table))
    if columns not in (None, len(series)):
        expected_by = "n_features is" if name == "X" else "the model was fitted on"
        raise ValueError(f"{name} has {len(series)} columns, but {expected_by} {columns}")
    if rows not in (None, len(table)):
        raise ValueError(f"{name} must have {rows} rows, one for each observation; got {len(table)}")
    if np.isinf(series).any():
        raise ValueError(f"{name} holds an infinite value; use NaN for a missing one")
    return series


def as_bounds(lengths: ArrayLike | None, n_rows: int) -> Ints:
    """The first row of each sequence, then the number of rows."""
    if lengths is None:
        return np.array([0, n_rows])
    sizes = as_floats(lengths, "lengths")
    if sizes.ndim != 1 or (sizes < 1).any() or (sizes != sizes.round()).any() or sizes.sum() != n_rows:
        raise ValueError(f"lengths must be positive whole numbers that sum to the {n_rows} rows of X")
    return np.append(0, sizes.cumsum()).astype(np.int64)


def count_codes(codes: Ints, name: str) -> int:
    """How many codes there are up to the highest. Prices or volumes given as codes would fill the memory."""
    if (highest := int(codes.max())) >= _MOST_CODES:
        raise ValueError(f"{name} holds the code {highest}, but at most {_MOST_CODES:,} are taken, from 0")
    return highest + 1


def as_probabilities(values: ArrayLike, name: str, ndim: int) -> Floats:
    """An array whose last axis holds distributions."""
    array = as_floats(values, name)
    if array.ndim != ndim or not ((array >= 0).all() and (abs(array.sum(axis=-1) - 1) < 1e-5).all()):
        raise ValueError(f"{name} must have {ndim} axes and hold probabilities that sum to 1 along the last")
    return array
