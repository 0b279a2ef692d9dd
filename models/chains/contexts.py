"""Counting what follows each context, and backing off from the contexts that are too rare to trust.

States are numbered from 1, and 0 is an unknown one. A context is written as one integer whose digits are its
states, the newest lowest. Its newest k states are then that integer modulo ``base**k``, and 0 is the empty
context, which every state follows.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Moves:
    """Each context and state that were seen in succession, sorted by context. Every array has shape (M,)."""

    context: Ints
    state: Ints
    count: Ints
    total: Ints

    @property
    def probability(self) -> Floats:
        return self.count / self.total

    def where(self, keep: Bools) -> Moves:
        return Moves(self.context[keep], self.state[keep], self.count[keep], self.total[keep])


class ContextTable:
    """The moves out of every context of up to `order` states.

    Attributes
    ----------
    seen
        Every move that was counted.
    moves
        Those out of the C contexts that the chain uses: the empty one and any seen `min_count` times.
    contexts : (C,)
        Those contexts, ascending. A `row` is a position in this array.
    source : (M,)
        The row that each of `moves` leaves.
    """

    def __init__(self, states: Ints, order: int, min_count: int) -> None:
        self.order = order
        self.base = int(states.max()) + 1
        if self.base ** (order + 1) > np.iinfo(np.int64).max:
            raise ValueError(f"{self.base - 1} states are too many for order {order}; round the values")
        self.seen = self._count(states)
        self.moves = self.seen.where((self.seen.total >= min_count) | (self.seen.context == 0))
        self.contexts, self.source = np.unique(self.moves.context, return_inverse=True)

    @cached_property
    def target(self) -> Ints:
        """The row that each of `moves` leads to, (M,)."""
        return self.back_off(self.moves.context * self.base + self.moves.state)

    @cached_property
    def to_state(self) -> csr_array:
        """The chance of each next state from each row, (C, S)."""
        return csr_array((self.moves.probability, (self.source, self.moves.state - 1)))

    @cached_property
    def to_row(self) -> csr_array:
        """The chance of each next row from each row, (C, C)."""
        return csr_array(
            (self.moves.probability, (self.source, self.target)), shape=(len(self.contexts),) * 2
        )

    @property
    def longest(self) -> Moves:
        """The moves that were seen out of contexts of all `order` states."""
        return self.seen.where(self.seen.context >= self.base ** (self.order - 1))

    def rows(self, states: Ints) -> Ints:
        """The row that the chain is in after each of the (T,) `states`."""
        return self.back_off(self._runs(states, self.order))

    def spell(self, contexts: Ints) -> Ints:
        """The states of (n,) `contexts`, oldest first, (n, order)."""
        return contexts[:, None] // self.base ** np.arange(self.order)[::-1] % self.base

    def _runs(self, states: Ints, length: int) -> Ints:
        return np.convolve(states, self.base ** np.arange(length))[: len(states)]

    def _count(self, states: Ints) -> Moves:
        runs = self._runs(states, self.order + 1)
        position = np.arange(len(states))
        known_for = position - np.maximum.accumulate(np.where(states == 0, position, -1))
        unbroken = [runs[known_for >= length] % self.base**length for length in range(1, self.order + 2)]
        moves, count = np.unique(np.concatenate(unbroken), return_counts=True)
        context, state = np.divmod(moves, self.base)
        _, first, source = np.unique(context, return_index=True, return_inverse=True)
        return Moves(context, state, count, np.add.reduceat(count, first)[source])

    def back_off(self, runs: Ints) -> Ints:
        """The row of the longest context that each run of states ends with."""
        rows = np.zeros_like(runs)
        for length in range(1, self.order + 1):
            ending = runs % self.base**length
            row = np.searchsorted(self.contexts, ending).clip(max=len(self.contexts) - 1)
            rows = np.where(self.contexts[row] == ending, row, rows)
        return rows
