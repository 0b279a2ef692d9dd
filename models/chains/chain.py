"""A Markov chain of order 1 to 3, counted from a sequence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from models.arrays import Ints
from models.chains.contexts import ContextTable
from models.protocol import TransitionTable

States = Sequence[float] | Sequence[str] | np.ndarray | pd.Series


@dataclass(frozen=True)
class MarkovChain:
    """A chain whose next state depends on its context: the last `order` states. Make one with `fit`.

    Only the moves that were seen are stored. A context that was never seen backs off to its newest states,
    and in the end to the frequencies of all the states.

    Attributes
    ----------
    states : (S,)
        The distinct values of the sequence, ascending. Every vector and matrix is in this order.
    """

    states: np.ndarray
    table: ContextTable

    @classmethod
    def fit(cls, sequence: States, order: int = 1, min_count: int = 1) -> MarkovChain:
        """Count the moves in a sequence.

        Parameters
        ----------
        sequence : (T,)
            Numbers or names, oldest first. No move is counted across a NaN or None.
        order
            How many states make a context: 1, 2 or 3.
        min_count
            A context that was seen fewer times backs off too.
        """
        if order not in (1, 2, 3):
            raise ValueError(f"order must be 1, 2 or 3, not {order}")
        if min_count < 1:
            raise ValueError(f"min_count must be at least 1, not {min_count}")
        codes, states = pd.Series(sequence).factorize(sort=True)
        if not len(states):
            raise ValueError("the sequence holds no states")
        return cls(np.asarray(states), ContextTable(codes + 1, order, min_count))

    def transitions(self) -> TransitionTable:
        """The counted moves out of each context of `order` states, which are named oldest first: ``1,-1``."""
        names = ["", *(f"{state:.12g}" if isinstance(state, float) else str(state) for state in self.states)]
        seen = self.table.seen
        moves = seen.where(seen.context >= self.table.base ** (self.table.order - 1))
        contexts = self.table.spell(moves.context).tolist()
        return TransitionTable(
            from_state=[",".join([names[state] for state in context]) for context in contexts],
            to_state=[names[state] for state in moves.state.tolist()],
            count=moves.count.astype(float),
            probability=moves.probability,
        )

    def rows(self, sequence: States) -> Ints:
        """Where in `table` the chain stands after each state of a (T,) sequence."""
        return self.table.rows(pd.Index(self.states).get_indexer(pd.Index(sequence)) + 1)
