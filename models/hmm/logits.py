"""Transitions that covariates drive: one multinomial logit for each state that a move leaves.

`coefficients` has shape (K, K, 1 + P): from, to, then the intercept and a slope for each standardised
covariate. In each row one allowed move, the reference, keeps a logit of 0.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Bools, Floats, Ints
from models.hmm.inputs import as_series
from models.hmm.kernels import cholesky, exp, kernel, summing_kernel
from models.hmm.specs import Topology

# Far from the optimum a Newton step can be wild; none moves a logit by more than this.
_LONGEST_STEP = 2.0


@dataclass(frozen=True)
class Scaler:
    """The training mean and standard deviation of each covariate, (P,)."""

    mean: Floats
    scale: Floats

    @classmethod
    def of(cls, series: Floats) -> "Scaler":
        moments = np.empty((2, len(series)))
        for p, column in enumerate(series):
            if not len(values := column[~np.isnan(column)]):
                raise ValueError(f"column {p} of Z has no values")
            moments[:, p] = (values.mean(), values.std()) if values.max() > values.min() else (values[0], 1)
        return cls(*moments)

    def design(self, Z: ArrayLike, n_rows: int) -> Floats:
        """(1 + P, T): ones, then the standardised covariates, with a missing one at its mean."""
        series = as_series(Z, "Z", columns=len(self.mean), rows=n_rows)
        design = np.ones((1 + len(series), n_rows))
        design[1:] = (series - self.mean[:, None]) / self.scale[:, None]
        design[np.isnan(design)] = 0
        return design

    def in_own_units(self, coefficients: Floats) -> Floats:
        """The same logits, (..., 1 + P), as functions of the covariates as they were given."""
        slopes = coefficients[..., 1:] / self.scale
        return np.concatenate(((coefficients[..., 0] - slopes @ self.mean)[..., None], slopes), axis=-1)

    def errors_in_own_units(self, covariances: Floats) -> Floats:
        """The standard errors of `in_own_units`, from the covariances, (..., 1 + P, 1 + P), of what it is given."""
        terms = self.in_own_units(np.eye(1 + len(self.mean)))
        unknown = np.isnan(covariances)
        variances = np.einsum("pr,...pq,qr->...r", terms, np.where(unknown, 0, covariances), terms)
        return np.where(unknown.any(axis=-1) @ (terms != 0), np.nan, np.sqrt(np.maximum(variances, 0)))


def references(allowed: Bools) -> Ints:
    """(K,): each row's reference move. It is staying, where that is allowed."""
    return np.where(allowed.diagonal(), np.arange(len(allowed)), allowed.argmax(axis=1))


def constant_logits(transmat: Floats, allowed: Bools, n_covariates: int) -> Floats:
    """The coefficients that give `transmat` whatever the covariates."""
    coefficients = np.zeros((*transmat.shape, 1 + n_covariates))
    relative = transmat / transmat[np.arange(len(allowed)), references(allowed), None]
    np.log(relative, out=coefficients[..., 0], where=allowed)
    return coefficients


class LogitTransitions:
    """The transitions' part in joint EM. Its vector holds the coefficients.

    Only the rows marked in `driven` get slopes, on which lies a Gaussian prior of variance `regularization`.
    """

    def __init__(self, topology: Topology, design: Floats, driven: Bools, regularization: float) -> None:
        self._allowed, self._prior = topology.allowed, topology.prior_moves
        self._references = references(self._allowed)
        # No move leaves the last row. Its column stands for the mean covariates, where the pseudo-counts apply.
        self._design = design.copy()
        self._design[1:, -1] = 0
        self._n_terms = np.where(driven, len(design), 1)
        self._ridge = 1 / regularization
        self._shape = (*self._allowed.shape, len(design))
        self.size = math.prod(self._shape)

    def coefficients(self, vector: Floats) -> Floats:
        return vector.reshape(self._shape)

    def matrices(self, vector: Floats) -> Floats:
        self._matrices = softmax(self.coefficients(vector), self._allowed, self._design)
        return self._matrices

    def update(self, vector: Floats, moves: Floats) -> float:
        moves[:, :, -1] = self._prior
        return _newton(
            self.coefficients(vector),
            self._matrices,
            moves,
            self._design,
            self._allowed,
            self._references,
            self._n_terms,
            self._ridge,
        )

    def constrain(self, vector: Floats) -> None:
        """Any coefficients are valid."""


@kernel
def softmax(coefficients: Floats, allowed: Bools, design: Floats) -> Floats:
    """(K, K, T): the transition matrix of each column of `design`."""
    n_states, n_days = len(allowed), design.shape[1]
    matrices = np.empty((n_states, n_states, n_days))
    peak, total = np.empty(n_days), np.empty(n_days)
    for i in range(n_states):
        for t in range(n_days):
            peak[t], total[t] = -np.inf, 0.0
        for j in range(n_states):
            intercept = coefficients[i, j, 0] if allowed[i, j] else -np.inf
            for t in range(n_days):
                matrices[i, j, t] = intercept
            for p in range(1, len(design)):
                slope = coefficients[i, j, p]
                if slope != 0:
                    for t in range(n_days):
                        matrices[i, j, t] += slope * design[p, t]
            for t in range(n_days):
                peak[t] = max(peak[t], matrices[i, j, t])
        for j in range(n_states):
            # However extreme the covariates, an allowed move stays possible.
            least = 1e-30 if allowed[i, j] else 0.0
            for t in range(n_days):
                matrices[i, j, t] = max(exp(matrices[i, j, t] - peak[t]), least)
                total[t] += matrices[i, j, t]
        for j in range(n_states):
            for t in range(n_days):
                matrices[i, j, t] /= total[t]
    return matrices


@summing_kernel
def derivatives(matrices: Floats, moves: Floats, design: Floats, targets: Ints) -> tuple[Floats, Floats]:
    """For one row, (K, T): the gradient and the lower triangle of minus the Hessian, target by target."""
    n_terms, n_days = design.shape
    size = len(targets) * n_terms
    gradient, curvature = np.empty(size), np.empty((size, size))
    leaving, weight = np.empty(n_days), np.empty(n_days)
    for t in range(n_days):
        leaving[t] = moves[0, t]
    for j in range(1, len(moves)):
        for t in range(n_days):
            leaving[t] += moves[j, t]
    for a in range(len(targets)):
        j = targets[a]
        for p in range(n_terms):
            total = 0.0
            for t in range(n_days):
                total += (moves[j, t] - leaving[t] * matrices[j, t]) * design[p, t]
            gradient[a * n_terms + p] = total
        for b in range(a + 1):
            other, same = targets[b], 1.0 if a == b else 0.0
            for t in range(n_days):
                weight[t] = leaving[t] * matrices[j, t] * (same - matrices[other, t])
            for p in range(n_terms):
                for q in range(p + 1):
                    total = 0.0
                    for t in range(n_days):
                        total += weight[t] * design[p, t] * design[q, t]
                    curvature[a * n_terms + p, b * n_terms + q] = total
                    curvature[a * n_terms + q, b * n_terms + p] = total
    return gradient, curvature


@kernel
def _solve(curvature: Floats, step: Floats) -> None:
    """Turn the gradient in `step` into a Newton step of bounded length."""
    size = len(step)
    lower, longest = np.empty((size, size)), _LONGEST_STEP
    # The shift damps directions that the data say nothing about.
    solvable = cholesky(curvature, -1e-8, lower)
    for i in range(size):
        for j in range(i):
            step[i] -= lower[i, j] * step[j]
        step[i] /= lower[i, i]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            step[i] -= lower[j, i] * step[j]
        step[i] /= lower[i, i]
        longest = max(longest, abs(step[i]))
    for i in range(size):
        step[i] = step[i] * _LONGEST_STEP / longest if solvable else 0.0


@kernel
def _newton(
    coefficients: Floats,
    matrices: Floats,
    moves: Floats,
    design: Floats,
    allowed: Bools,
    references: Ints,
    n_terms: Ints,
    ridge: float,
) -> float:
    """Take one Newton step in each row, and return the log prior before it."""
    n_states = len(allowed)
    log_prior, targets = 0.0, np.empty(n_states, np.int64)
    for i in range(n_states):
        n_targets, terms = 0, n_terms[i]
        for j in range(n_states):
            if allowed[i, j]:
                log_prior += moves[i, j, -1] * math.log(matrices[i, j, -1])
                if j != references[i]:
                    targets[n_targets] = j
                    n_targets += 1
        step, curvature = derivatives(matrices[i], moves[i], design[:terms], targets[:n_targets])
        for a in range(n_targets):
            for p in range(1, terms):
                slope = coefficients[i, targets[a], p]
                log_prior -= ridge * slope * slope / 2
                step[a * terms + p] -= ridge * slope
                curvature[a * terms + p, a * terms + p] += ridge
        _solve(curvature, step)
        for a in range(n_targets):
            for p in range(terms):
                coefficients[i, targets[a], p] += step[a * terms + p]
    return log_prior
