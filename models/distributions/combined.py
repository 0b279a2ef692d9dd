"""The product's best distribution: ranges, gaps, volume and the earnings rhythm, with a skewed shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from models.arrays import Floats
from models.bars import Bars
from models.distributions.horizons import DistributionModel
from models.distributions.outside_features import OutsideFeatures
from models.distributions.priors import PRIORS
from models.distributions.quantiles import chance_of_gain
from models.distributions.risk_features import FEATURES, risk_features
from models.distributions.scaled_shape import ScaledShape
from models.distributions.shortfall import with_shortfall
from models.distributions.training import clipped_returns, has_range, outcomes, usable_days, without_range
from models.protocol import Fit, Forecasts, Rows, Summary, UnsuitableData
from models.regimes.covariates import BUILT_IN, covariate_name
from models.regimes.hidden_model import EACH_ONCE
from models.unusual.fitting import fit_forecasts

MIN_DAYS = 60
# A mean return is mostly noise: twenty years of bars earn it half of its face value.
DRIFT_PRIOR_DAYS = 5040
# The drift is as unsure as a mean of this many days, which widens a year by a tenth.
DRIFT_ERROR_DAYS = 1260
# Against a fitted prior: how firmly the neutral one is held, and at one day, a covariate's start at 0.
NEUTRAL_FIRMNESS, COVARIATE_FIRMNESS = 0.1, 2.0


@dataclass(frozen=True)
class CombinedFit(Fit):
    """`drift` is the expected daily log return, and `prior_through` the last day that the prior was fitted to."""

    reads_range: bool
    prior_through: str | None
    drift: float
    outside: OutsideFeatures
    shapes: Sequence[ScaledShape]

    def predict(self, bars: Bars, start: int) -> Rows:
        horizons = [shape.horizon for shape in self.shapes]
        risk = risk_features(bars if self.reads_range else without_range(bars), horizons, start)
        outside, forecasts = self.outside.of(bars, risk.shared), []
        for horizon, shape, due in zip(horizons, self.shapes, risk.due, strict=True):
            features = np.hstack([risk.shared, due, outside])
            unit = risk.level * np.sqrt(horizon * (1 + horizon / DRIFT_ERROR_DAYS))
            expected = self.drift * horizon + unit * shape.rebound * risk.drawdown
            quantiles = expected[:, None] + unit[:, None] * shape.quantiles(features, risk.long_run)
            volatility = unit * shape.volatility(features, risk.long_run)
            forecast = Forecasts(horizon, expected, chance_of_gain(quantiles), volatility, quantiles)
            forecasts.append(with_shortfall(forecast))
        return Rows(forecasts=forecasts)

    def summary(self) -> Summary:
        # Rounded, and the shortest horizon's only, because one is stored for every symbol and night.
        shortest = {name: np.round(value, 3) for name, value in vars(self.shapes[0]).items()}
        own = {name: getattr(self, name) for name in ("reads_range", "prior_through", "drift")}
        return Summary(parameters=own | shortest)


class Combined(DistributionModel):
    """The best distribution forecast: from ranges, gaps, volume and the earnings rhythm, with skew.

    Regressions on averages over several time scales predict the size of the coming returns, starting from a
    prior fitted to US stocks of earlier years. Quantiles are those of past returns over their predicted size.

    Parameters
    ----------
    horizons : tuple of int, default (1, 5, 21)
        Trading days ahead to forecast, each from 1 to 252.
    covariates : tuple of str, default ()
        What else may tell of the coming risk, such as `^VIX`. They are written as for `Nhmm`.
    train_years : float or None, default 20
        Years of bars that a fit learns from.
    refit : str, default "quarterly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Bars, Combined
    >>> bars = Bars.from_frame(sp500.load())
    >>> rows = Combined().fit(bars[:1000]).predict(bars[:1010], start=999)
    >>> [forecast.horizon for forecast in rows.forecasts]
    [1, 5, 21]
    >>> round(float(rows.forecasts[0].volatility[-1]), 3)
    0.012

    References
    ----------
    .. [1] Corsi, F. (2009). A simple approximate long-memory model of realized volatility. Journal of
       Financial Econometrics 7(2).
    .. [2] Parkinson, M. (1980). The extreme value method for estimating the variance of the rate of return.
       Journal of Business 53(1).
    .. [3] Patton, A. J. (2011). Volatility forecast comparison using imperfect volatility proxies. Journal
       of Econometrics 160(1).
    """

    version = 2

    # Ten years can pass without a crash, and the long run's variance should know one.
    train_years: float | None = Field(20, ge=1, description="Years of bars that a fit learns from.")
    covariates: Annotated[tuple[Annotated[str, AfterValidator(covariate_name)], ...], EACH_ONCE] = Field(
        (), max_length=6, description="What else may tell of the coming risk, such as `^VIX`; as for `nhmm`."
    )

    def other_symbols(self) -> tuple[str, ...]:
        return tuple(name for name in self.covariates if name not in BUILT_IN)

    def fit(self, bars: Bars) -> Fit:
        return fit_forecasts(self._fit, bars, self.horizons)

    def _fit(self, bars: Bars) -> CombinedFit:
        reads_range = has_range(bars)
        risk = risk_features(bars if reads_range else without_range(bars), self.horizons)
        usable = usable_days(bars, risk, reads_range)
        if usable.sum() < MIN_DAYS:
            raise UnsuitableData("the price moves on too few days")
        outside = OutsideFeatures.learn(self.covariates, bars, risk.shared)
        more, returns = outside.of(bars, risk.shared), clipped_returns(bars)

        prior, through = PRIORS.before(bars.dates[-1]), PRIORS.end_before(bars.dates[-1])
        kind = not reads_range, float(risk.leverage[-1])
        shapes = []
        for horizon, seen in zip(
            self.horizons, outcomes(returns, risk, more, usable, self.horizons), strict=True
        ):
            firmness = np.full(seen.features.shape[1], COVARIATE_FIRMNESS / horizon)
            firmness[: len(FEATURES)] = 1 if through else NEUTRAL_FIRMNESS
            shapes.append(prior.at(horizon, *kind, more.shape[1]).updated(seen, firmness))
        drift = _drift(returns, prior.sharpe_of(*kind) / np.sqrt(bars.periods_per_year))
        return CombinedFit(reads_range, through, drift, outside, shapes)


def _drift(returns: Floats, prior_sharpe: float) -> float:
    prior = DRIFT_PRIOR_DAYS * prior_sharpe * returns.std()
    return float((returns.sum() + prior) / (len(returns) + DRIFT_PRIOR_DAYS))
