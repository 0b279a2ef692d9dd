"""What one pass over the data tells, for callers who want several things of it."""

import math
from functools import cached_property

from models.arrays import Floats
from models.hmm.forward_backward import ForwardBackward


class Inference:
    """The pass forward is made at once, and the pass back when something first needs it.

    Attributes
    ----------
    log_likelihood
        Minus infinity if the data are impossible. The probabilities are then refused.
    matrices : (K, K, n)
        As `ForwardBackward` takes them.
    """

    def __init__(self, start: Floats, passes: ForwardBackward, matrices: Floats, log_density: Floats) -> None:
        self._passes, self.matrices, self._log_density = passes, matrices, log_density
        self.log_likelihood, self._filtered = passes.filter(start, matrices, log_density)

    @property
    def filtered(self) -> Floats:
        """(T, K): each state's probability, given that row and earlier ones."""
        require_possible(self.log_likelihood)
        return self._filtered.T

    @property
    def smoothed(self) -> Floats:
        """(T, K): each state's probability, given all rows."""
        by_state = self._expected[0].sum(axis=1)
        return (by_state / by_state.sum(axis=0)).T

    @property
    def moves(self) -> Floats:
        """(K, K): the expected count of each move."""
        return self._expected[1].sum(axis=2)

    @cached_property
    def _expected(self) -> tuple[Floats, Floats]:
        require_possible(self.log_likelihood)
        return self._passes.go_back(self.matrices, self._log_density)[1:]


def require_possible(log_likelihood: float) -> None:
    if not math.isfinite(log_likelihood):
        raise ValueError("X is impossible under this model: every path through it has probability 0")
