"""The strong baseline: GJR-GARCH(1, 1) with a constant mean and Student-t errors."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.bars import Bars
from models.distributions.horizons import DistributionModel
from models.distributions.quantiles import chance_of_gain
from models.distributions.random_walk import MIN_VOLATILITY
from models.distributions.shortfall import TAIL_LEVELS, with_shortfall
from models.outputs import QUANTILES
from models.protocol import Fit, Forecasts, Rows, Summary, UnsuitableData
from models.unusual.fitting import fit_forecasts

PARAMETERS = ("mu", "omega", "alpha", "gamma", "beta", "nu")
MIN_MOVES = 40
_LEVELS = np.append(QUANTILES, TAIL_LEVELS)


@dataclass(frozen=True)
class GarchFit(Fit):
    """`parameters` follow `PARAMETERS`. They and `backcast` describe returns divided by `unit`.

    `residuals` are the training days', standardised and in ascending order.
    """

    horizons: tuple[int, ...]
    unit: float
    parameters: Floats
    backcast: float
    residuals: Floats
    log_likelihood: float
    converged: bool

    def predict(self, bars: Bars, start: int) -> Rows:
        from models.distributions.garch_likelihood import variances
        from models.distributions.garch_paths import summed_quantiles

        mu, omega, alpha, gamma, beta, _ = self.parameters
        daily = [variances(self.parameters, bars.returns[1:] / self.unit, self.backcast)[start:]]
        while len(daily) < max(self.horizons):
            daily.append(omega + (alpha + gamma / 2 + beta) * daily[-1])
        longer = [horizon for horizon in self.horizons if horizon > 1]
        simulated = summed_quantiles(self.parameters[1:5], self.residuals, daily[0], longer, _LEVELS)
        forecasts = []
        for horizon in self.horizons:
            volatility = np.maximum(self.unit * np.sqrt(sum(daily[:horizon])), MIN_VOLATILITY)
            expected = np.full(len(volatility), self.unit * mu * horizon)
            if horizon == 1:
                forecasts.append(self._next_day(expected, volatility))
                continue
            quantiles, tail = np.hsplit(expected[:, None] + self.unit * simulated[horizon], [len(QUANTILES)])
            summed = Forecasts(horizon, expected, chance_of_gain(quantiles), volatility, quantiles)
            forecasts.append(with_shortfall(summed, tail))
        return Rows(forecasts=forecasts)

    def _next_day(self, expected: Floats, volatility: Floats) -> Forecasts:
        from scipy.special import stdtr, stdtrit

        nu = self.parameters[-1]
        scale = volatility * np.sqrt((nu - 2) / nu)
        quantiles = expected[:, None] + np.outer(scale, stdtrit(nu, QUANTILES))
        return with_shortfall(Forecasts(1, expected, stdtr(nu, expected / scale), volatility, quantiles))

    def summary(self) -> Summary:
        in_fractions = self.parameters * [self.unit, self.unit**2, 1, 1, 1, 1]
        return Summary(
            parameters=dict(zip(PARAMETERS, in_fractions.tolist(), strict=True)),
            log_likelihood=self.log_likelihood,
            bic=float(len(PARAMETERS) * np.log(len(self.residuals)) - 2 * self.log_likelihood),
            converged=self.converged,
        )


class Garch(DistributionModel):
    """Baseline: GJR-GARCH(1, 1) with Student-t errors.

    The variance over several days is the sum of the daily forecasts. Their quantiles are simulated, by running
    the model forward on its own standardised residuals.

    Parameters
    ----------
    horizons : tuple of int, default (1, 5, 21)
        Trading days ahead to forecast, each from 1 to 252.
    train_years : float or None, default 10
        Years of bars that a fit learns from.
    refit : str, default "quarterly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Bars, Garch
    >>> bars = Bars.from_frame(sp500.load())
    >>> rows = Garch().fit(bars[:1000]).predict(bars[:1010], start=999)
    >>> [forecast.horizon for forecast in rows.forecasts]
    [1, 5, 21]
    >>> round(float(rows.forecasts[0].volatility[-1]), 3)
    0.011

    References
    ----------
    .. [1] Glosten, L. R., Jagannathan, R. and Runkle, D. E. (1993). On the relation between the expected
       value and the volatility of the nominal excess return on stocks. Journal of Finance 48(5).
    .. [2] Bollerslev, T. (1987). A conditionally heteroskedastic time series model for speculative prices
       and rates of return. Review of Economics and Statistics 69(3).
    .. [3] Barone-Adesi, G., Giannopoulos, K. and Vosper, L. (1999). VaR without correlations for portfolios of
       derivative securities. Journal of Futures Markets 19(5).
    """

    version = 3

    def fit(self, bars: Bars) -> Fit:
        return fit_forecasts(self._fit, bars, self.horizons)

    def _fit(self, bars: Bars) -> GarchFit:
        from models.distributions.garch_likelihood import first_variance, maximise_likelihood, variances

        returns = bars.returns[1:]
        if np.count_nonzero(returns) < MIN_MOVES:
            raise UnsuitableData("the price moves on too few days")
        # About the standard deviation, but not at the mercy of one crash.
        unit = float(1.4 * np.abs(returns).mean())
        scaled = returns / unit
        backcast = first_variance(scaled)
        parameters, log_likelihood, converged = maximise_likelihood(scaled, backcast)
        log_likelihood -= len(returns) * float(np.log(unit))
        residuals = np.sort((scaled - parameters[0]) / np.sqrt(variances(parameters, scaled, backcast)[:-1]))
        return GarchFit(self.horizons, unit, parameters, backcast, residuals, log_likelihood, converged)
