"""A constant transition matrix's part in EM."""

import math

from models.arrays import Bools, Floats
from models.hmm.kernels import kernel
from models.hmm.specs import Topology

# Keeps the row of a state that is never left well defined, even with no pseudo-count.
_TINY = 1e-12


class ConstantTransitions:
    """Its vector is the matrix, row by row."""

    def __init__(self, topology: Topology) -> None:
        self._allowed, self._prior = topology.allowed, topology.prior_moves
        self.size = self._allowed.size

    def matrices(self, vector: Floats) -> Floats:
        return vector.reshape(*self._allowed.shape, 1)

    def update(self, vector: Floats, moves: Floats) -> float:
        return _count(self.matrices(vector), moves, self._prior, self._allowed)

    def constrain(self, vector: Floats) -> None:
        _normalise(self.matrices(vector), self._allowed)


@kernel
def _normalise(matrix: Floats, allowed: Bools) -> None:
    for i in range(len(allowed)):
        total = 0.0
        for j in range(len(allowed)):
            matrix[i, j, 0] = max(matrix[i, j, 0], _TINY) if allowed[i, j] else 0.0
            total += matrix[i, j, 0]
        for j in range(len(allowed)):
            matrix[i, j, 0] /= total


@kernel
def _count(matrix: Floats, moves: Floats, prior: Floats, allowed: Bools) -> float:
    log_prior = 0.0
    for i in range(len(allowed)):
        for j in range(len(allowed)):
            if allowed[i, j]:
                log_prior += prior[i, j] * math.log(matrix[i, j, 0])
            matrix[i, j, 0] = moves[i, j, 0] + prior[i, j]
    _normalise(matrix, allowed)
    return log_prior
