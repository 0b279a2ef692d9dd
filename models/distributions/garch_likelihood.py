"""The likelihood of GJR-GARCH(1, 1) with Student-t errors, as the `arch` package defines it, and its maximum.

The parameters are mu, omega, alpha, gamma, beta and nu. arch is slow to import and has no gradient, so only the
tests use it, to hold these numbers to its own.
"""

import numpy as np
from numba import njit
from scipy.optimize import Bounds, minimize
from scipy.special import digamma, gammaln

from models.arrays import Floats

# A typical stock's parameters for returns of unit size, and about two standard errors of each.
_TYPICAL = np.array([0.04, 0.025, 0.03, 0.08, 0.9, 5.0])
_STEP = np.array([0.015, 0.01, 0.015, 0.02, 0.015, 0.5])
# With `_SLACK` added, these sums must not be negative: a fall never lowers the variance, and shocks fade.
_CONSTRAINTS, _SLACK = np.array([[0, 0, 1, 1, 0, 0], [0, 0, -1, -0.5, -1, 0]]), np.array([0, 1])
# arch's own bounds on the variance are read off the whole sample, which would look ahead.
_LEAST_VARIANCE, _MOST_VARIANCE = 1e-8, 1e8


def first_variance(returns: Floats) -> float:
    """arch's backcast, which stands for the day before the first: a fading mean of the first squares."""
    squares = (returns[:75] - returns.mean()) ** 2
    return float(np.average(squares, weights=0.94 ** np.arange(len(squares))))


def maximise_likelihood(returns: Floats, backcast: float) -> tuple[Floats, float, bool]:
    """The best parameters under arch's constraints, their log-likelihood, and whether the search converged."""

    def loss(steps: Floats) -> tuple[float, Floats]:
        value, gradient = log_likelihood(_TYPICAL + _STEP * steps, returns, backcast)
        return -value, -_STEP * gradient

    square = np.mean(returns**2)
    limits = np.array([(-np.inf, np.inf), (1e-8 * square, 10 * square), (0, 1), (-1, 2), (0, 1), (2.05, 500)])
    best = minimize(
        loss,
        np.zeros(len(_TYPICAL)),
        jac=True,
        method="SLSQP",
        bounds=Bounds(*(limits.T - _TYPICAL) / _STEP),
        constraints={
            "type": "ineq",
            "fun": lambda steps: _CONSTRAINTS @ (_TYPICAL + _STEP * steps) + _SLACK,
            "jac": lambda _: _CONSTRAINTS * _STEP,
        },
        options={"ftol": 1e-4, "maxiter": 200},
    )
    return _TYPICAL + _STEP * best.x, -float(best.fun), bool(best.success)


def log_likelihood(parameters: Floats, returns: Floats, backcast: float) -> tuple[float, Floats]:
    """Its value, and its gradient."""
    nu, days = parameters[5], len(returns)
    variance = variances(parameters, returns, backcast)[:-1]
    tails = np.log(1 + (returns - parameters[0]) ** 2 / (variance * (nu - 2))).sum()
    constant = gammaln((nu + 1) / 2) - gammaln(nu / 2) - np.log(np.pi * (nu - 2)) / 2
    gradient = _gradient(parameters, returns, variance, backcast)
    gradient[5] += (days * (digamma((nu + 1) / 2) - digamma(nu / 2)) - tails) / 2
    return days * constant - (np.log(variance).sum() + (nu + 1) * tails) / 2, gradient


@njit(cache=True, nogil=True)
def variances(parameters: Floats, returns: Floats, backcast: float) -> Floats:
    """(T + 1,): the variance of each of (T,) `returns` as known the day before, and then of the next."""
    mu, omega, alpha, gamma, beta, _ = parameters
    result = np.empty(len(returns) + 1)
    variance = omega + (alpha + gamma / 2 + beta) * backcast
    for day in range(len(result)):
        result[day] = variance = min(max(variance, _LEAST_VARIANCE), _MOST_VARIANCE)
        if day < len(returns):
            shock = returns[day] - mu
            variance = omega + (alpha + gamma * (shock < 0)) * shock**2 + beta * variance
    return result


@njit(cache=True, nogil=True, error_model="numpy")
def _gradient(parameters: Floats, returns: Floats, variance: Floats, backcast: float) -> Floats:
    """The gradient, without the terms for nu that need special functions. It runs from the last day back."""
    mu, _, alpha, gamma, beta, nu = parameters
    by_mu = by_omega = by_alpha = by_gamma = by_beta = by_nu = 0.0
    # How the likelihood of all later days changes with tomorrow's variance.
    later = 0.0
    for day in range(len(returns) - 1, -1, -1):
        shock = returns[day] - mu
        fall = min(shock, 0.0)
        pull = (nu + 1) * shock / (variance[day] * (nu - 2) + shock**2)
        by_mu += pull - 2 * later * (alpha * shock + gamma * fall)
        by_omega += later
        by_alpha += later * shock**2
        by_gamma += later * fall**2
        by_beta += later * variance[day]
        by_nu += pull * shock - 1
        is_free = _LEAST_VARIANCE < variance[day] < _MOST_VARIANCE
        later = (pull * shock - 1) / (2 * variance[day]) + beta * later if is_free else 0.0
    gradient, first = np.empty(6), later * backcast
    gradient[0], gradient[1], gradient[2] = by_mu, by_omega + later, by_alpha + first
    gradient[3], gradient[4], gradient[5] = by_gamma + first / 2, by_beta + first, by_nu / (2 * (nu - 2))
    return gradient
