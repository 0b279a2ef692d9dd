"""The exact distribution of the sum of a chain's next states."""

from collections.abc import Sequence

import numpy as np
from scipy.fft import irfft, next_fast_len
from scipy.sparse import csr_array

from models.arrays import Floats, Ints
from models.chains.contexts import ContextTable

MAX_SUMS = 200_000
_FREQUENCIES_AT_ONCE = 128
_ROUNDING_NOISE = 1e-15


class TooManySums(ValueError):
    """The states are too far apart for their possible sums to be listed."""


def sum_distributions(
    table: ContextTable, values: Ints, rows: Ints, horizons: Sequence[int]
) -> list[tuple[Ints, Floats]]:
    """For each horizon: the K possible sums, (K,), and their probabilities from each of `rows`, (n, K).

    `values` holds each state's whole number, ascending. A move multiplies the sum's Fourier transform by
    a phase, so frequencies can be taken a few at a time, and memory stays small however many sums there are.
    """
    offsets = values - values[0]
    widths = {horizon: horizon * int(offsets[-1]) + 1 for horizon in horizons}
    if max(widths.values()) > MAX_SUMS:
        raise TooManySums(
            f"{max(horizons)} steps have more than {MAX_SUMS:,} possible sums; round more coarsely"
        )
    size = next_fast_len(max(widths.values()), real=True)

    # Moves that end alike share their phase and their future, which are then multiplied only once.
    ends, end = np.unique(table.target * table.base + table.moves.state, return_inverse=True)
    target, state = np.divmod(ends, table.base)
    # Moves are sorted by their source, which is the quickest form to make a sparse array from.
    first_moves = np.searchsorted(table.source, np.arange(len(table.contexts) + 1))
    chances = csr_array((table.moves.probability, end, first_moves), shape=(len(table.contexts), len(ends)))
    roots = np.exp(-2j * np.pi * np.arange(size) / size)

    frequencies = np.arange(size // 2 + 1)
    spectra = {horizon: np.empty((len(rows), len(frequencies)), complex) for horizon in horizons}
    for first in range(0, len(frequencies), _FREQUENCIES_AT_ONCE):
        some = frequencies[first : first + _FREQUENCIES_AT_ONCE]
        phases = roots[np.outer(offsets, some) % size][state - 1]
        spectrum = np.ones((len(table.contexts), len(some)), complex)
        for step in range(1, max(horizons) + 1):
            spectrum = (chances @ (phases * spectrum[target]).view(float)).view(complex)
            if step in spectra:
                spectra[step][:, some] = spectrum[rows]

    distributions = []
    for horizon in horizons:
        probabilities = irfft(spectra[horizon], size)[:, : widths[horizon]]
        probabilities[probabilities < _ROUNDING_NOISE] = 0
        distributions.append((horizon * values[0] + np.arange(widths[horizon]), probabilities))
    return distributions
