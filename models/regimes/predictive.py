"""An HMM's distribution of the return summed over the next days."""

import math
from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.distributions.shortfall import with_shortfall
from models.hmm import Mixture
from models.hmm.kernels import exp, kernel, log
from models.outputs import QUANTILES
from models.protocol import Forecasts
from models.regimes.observations import RETURN

_POINTS_PER_SCALE = 8
_REACH = 8  # standard deviations of the widest component, on either side
_MAX_POINTS = 2**15
_LEVELS = np.array(QUANTILES)
_NEGLIGIBLE = 1e-13


def forecast(
    emissions: Mixture, transmat: Floats, tomorrow: Floats, horizons: Sequence[int]
) -> list[Forecasts]:
    """Forecast the sum of each horizon's returns, over every path that the hidden state can take.

    Parameters
    ----------
    transmat : (K, K)
        Moves the state from tomorrow on.
    tomorrow : (n, K)
        The probability of each state on the first of those days, for each of n forecasts.
    """
    weights, means = emissions.weights, emissions.means[:, :, RETURN].copy()
    scales, variances = (
        np.sqrt(emissions.covariances[:, :, RETURN, RETURN]),
        emissions.variances[:, :, RETURN],
    )
    dof = np.full(len(means), np.inf) if emissions.dof is None else emissions.dof
    daily = (weights * means).sum(axis=1), (weights * (variances + means**2)).sum(axis=1)
    extremes = float(scales.min()), math.sqrt(variances.max()), float(np.abs(means).max())

    def over(horizon: int) -> Forecasts:
        step, size = _grid(*extremes, horizon)
        mass = _day_masses(weights, means / step, scales / step, dof, size)
        cdf = np.cumsum(_convolved(mass, transmat, horizon) if horizon > 1 else mass, axis=1)
        mean, square = (_moments(*daily, transmat, horizon)[:, None] * tomorrow).sum(axis=2)
        # Cell `size // 2` is centred on 0, and `cdf` is taken at the cells' upper edges.
        p_down = ((cdf[:, size // 2 - 1] + cdf[:, size // 2]) * tomorrow).sum(axis=1) / 2
        quantiles = (_crossings(cdf, np.ascontiguousarray(tomorrow), _LEVELS) + (0.5 - size // 2)) * step
        return with_shortfall(Forecasts(horizon, mean, 1 - p_down, np.sqrt(square - mean**2), quantiles))

    return [over(horizon) for horizon in horizons]


def _grid(narrowest: float, widest: float, drift: float, horizon: int) -> tuple[float, int]:
    """The width and number of cells. They resolve the narrowest sum, and still sample a single day finely enough."""
    width = 2 * (_REACH * widest * math.sqrt(horizon) + horizon * drift)
    wanted_step = narrowest * min(math.sqrt(horizon) / _POINTS_PER_SCALE, 0.6)
    size = min(2 ** math.ceil(math.log2(width / wanted_step)), _MAX_POINTS)
    return width / size, size


def _convolved(mass: Floats, transmat: Floats, horizon: int) -> Floats:
    """From one day's `mass`, (K, N), to that of `horizon` days. In Fourier space, adding a day is a product."""
    spectrum = np.fft.rfft(mass)
    # So many products leave nothing of the high frequencies.
    lasting = np.flatnonzero(np.abs(spectrum).max(axis=0) > _NEGLIGIBLE ** (1 / horizon))[-1] + 1
    summed, one_day = spectrum[:, :lasting].copy(), spectrum[:, :lasting].copy()
    one_day[:, 1::2] *= -1  # centred on cell 0, so that adding it does not shift the sum
    for _ in range(horizon - 1):
        # Viewed as pairs of reals, the product with a real matrix takes a quarter of the work.
        summed = one_day * (transmat @ summed.view(np.float64)).view(np.complex128)
    return np.maximum(np.fft.irfft(summed, mass.shape[1]), 0)


@kernel
def _day_masses(weights: Floats, means: Floats, scales: Floats, dof: Floats, size: int) -> Floats:
    """(K, size): the chance of each cell, for (K, M) components in units of cells. A Gaussian's dof is infinite."""
    mass, density = np.empty((len(weights), size)), np.empty(size)
    for k in range(len(weights)):
        for m in range(weights.shape[1]):
            centre, precision = means[k, m] + size // 2, 1 / max(scales[k, m], 0.5)
            for n in range(size):
                density[n] = ((n - centre) * precision) * ((n - centre) * precision)
            if dof[k] < np.inf:
                power, inverse = dof[k] + 1, 1 / dof[k]
                for n in range(size):
                    density[n] = power * log(1 + density[n] * inverse)
            for n in range(size):
                density[n] = exp(-density[n] / 2)
            total = 0.0
            for n in range(size):
                total += density[n]
            share = weights[k, m] / total
            for n in range(size):
                mass[k, n] = share * density[n] + (mass[k, n] if m else 0.0)
    return mass


@kernel
def _moments(daily_mean: Floats, daily_square: Floats, transmat: Floats, horizon: int) -> Floats:
    """(2, K): the sum's expected value and expected square, given the first day's state."""
    moments, later = np.empty((2, len(transmat))), np.empty((2, len(transmat)))
    for day in range(horizon):
        moments, later = later, moments
        for i in range(len(transmat)):
            mean, square = 0.0, 0.0
            for j in range(len(transmat) if day else 0):
                mean += transmat[i, j] * later[0, j]
                square += transmat[i, j] * later[1, j]
            moments[0, i] = daily_mean[i] + mean
            moments[1, i] = daily_square[i] + 2 * daily_mean[i] * mean + square
    return moments


@kernel
def _crossings(cdf_by_state: Floats, weights: Floats, levels: Floats) -> Floats:
    """(n, levels): between which cells each of n mixtures of the states reaches each level, by bisection."""
    crossings = np.empty((len(weights), len(levels)))
    for day in range(len(weights)):
        for at in range(len(levels)):
            low, high, below, above = -1, cdf_by_state.shape[1] - 1, 0.0, 1.0
            while high - low > 1:
                middle, cdf = (low + high) // 2, 0.0
                for k in range(len(cdf_by_state)):
                    cdf += weights[day, k] * cdf_by_state[k, middle]
                if cdf <= levels[at]:
                    low, below = middle, cdf
                else:
                    high, above = middle, cdf
            crossings[day, at] = low + (levels[at] - below) / (above - below)
    return crossings
