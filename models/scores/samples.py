"""Many samples of days laid end to end, so that one call scores them all."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from models.alignment import require_same_rows
from models.arrays import Bools, Floats, Ints

# By name: a float, or with `samples` an array (G,). NaN where a score is undefined.
Scores = dict[str, Any]


@dataclass(frozen=True)
class Samples:
    """G samples of N rows in all, laid end to end so that one call scores them all. None is empty.

    Parameters
    ----------
    bounds : ndarray of int, of shape (G + 1,)
        Sample g is the rows from ``bounds[g]`` up to ``bounds[g + 1]``.
    day : ndarray of int, of shape (N,)
        Number of each row's trading day, rising within a sample. A step of more than 1 is a hole.
    scalar : bool, default False
        Whether there is one sample, whose scores are wanted as plain floats.

    Examples
    --------
    >>> import numpy as np
    >>> from models.scores import Samples, point_scores
    >>> two = Samples(bounds=np.array([0, 2, 4]), day=np.array([0, 1, 0, 1]))
    >>> point_scores([1, 2, 3, 4], [1, 2, 4, 6], samples=two)["mae"].tolist()
    [0.0, 1.5]
    """

    bounds: Ints
    day: Ints
    scalar: bool = False

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def follows(self) -> Bools:
        """(N,): whether the row before is in the same sample and is the trading day before."""
        follows = np.diff(self.day, prepend=0) == 1
        follows[self.bounds[:-1]] = False
        return follows

    def sum(self, values: NDArray[Any]) -> Floats:
        """Each sample's sum.

        Parameters
        ----------
        values : ndarray of shape (N,)

        Returns
        -------
        ndarray of shape (G,)
        """
        return np.add.reduceat(values, self.bounds[:-1], dtype=float)

    def mean(self, values: NDArray[Any], where: Bools | None = None) -> Floats:
        """Each sample's mean.

        Parameters
        ----------
        values : ndarray of shape (N,)
        where : ndarray of bool, of shape (N,), optional
            The rows that count. A sample with none gets NaN.

        Returns
        -------
        ndarray of shape (G,)
        """
        if where is None:
            return self.sum(values) / self.sizes
        return ratio(self.sum(np.where(where, values, 0)), self.sum(where))

    def all(self, values: Bools) -> Bools:
        """Whether all of each sample's rows are true.

        Parameters
        ----------
        values : ndarray of bool, of shape (N,)

        Returns
        -------
        ndarray of bool, of shape (G,)
        """
        return np.logical_and.reduceat(values, self.bounds[:-1])

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat each sample's value on its rows.

        Parameters
        ----------
        values : ndarray of shape (G,)

        Returns
        -------
        ndarray of shape (N,)
        """
        return np.repeat(values, self.sizes)

    def result(self, values: Floats) -> Any:
        """One score in the form that the caller wants.

        Parameters
        ----------
        values : ndarray of shape (G,)

        Returns
        -------
        float or ndarray of shape (G,)
            A float if `scalar`.
        """
        return float(values[0]) if self.scalar else values

    def scores(self, **scores: Floats) -> Scores:
        """Several scores, each as `result` gives it.

        Parameters
        ----------
        **scores : ndarray of shape (G,)

        Returns
        -------
        dict
        """
        return {name: self.result(values) for name, values in scores.items()}


def aligned(samples: Samples | None, **arrays: ArrayLike) -> tuple[Samples, list[Floats]]:
    """Check that `arrays` hold one number a row. Without `samples`, they are one run of consecutive days."""
    require_same_rows(**arrays)
    columns = [np.ascontiguousarray(array, dtype=float) for array in arrays.values()]
    if samples is None:
        samples = Samples(np.array([0, len(columns[0])]), np.arange(len(columns[0])), scalar=True)
    for name, column in zip(arrays, columns, strict=True):
        if samples.scalar and not column.size:
            raise ValueError(f"{name} is empty")
        if column.shape != samples.day.shape:
            raise ValueError(f"{name} must have shape {samples.day.shape}, not {column.shape}")
    return samples, columns


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """A quotient that is NaN where the denominator is 0."""
    return np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator))


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def means_at(values: Floats | Bools, rows: Ints, bounds: Ints) -> Floats:
    """Each sample's mean of ``values[rows]``, which is never laid out. No row may be negative."""
    means = np.empty(len(bounds) - 1)
    for sample in range(len(means)):
        own, total = rows[bounds[sample] : bounds[sample + 1]], 0.0
        for at in range(len(own)):
            total += values[np.uint64(own[at])]  # unsigned, or numba would check each for being negative
        means[sample] = total / len(own)
    return means
