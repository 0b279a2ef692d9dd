"""Where `combined` starts from, by vintage. benchmarks/combined_priors.py fits these to many US stocks."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.distributions.risk_features import FEATURES
from models.distributions.scaled_shape import TAIL_SHARE, ScaledShape
from models.features import RANGE_PER_ABSOLUTE_RETURN
from models.vintages import Vintages

FITTED_HORIZONS = (1, 5, 21, 63, 252)
# A Student t with five degrees of freedom: its quantiles in standard deviations, and that over its mean size.
_STUDENT_QUANTILES = np.array([-2.606, -1.561, -0.563, 0, 0.563, 1.561, 2.606])
_STUDENT_DEVIATION = np.pi * np.sqrt(3) / 4


@dataclass(frozen=True)
class Prior:
    """One vintage. Each array has a first entry for prices with ranges, and a second for closes alone.

    Attributes
    ----------
    variance, absolute, shape, rebound
        Those of `ScaledShape`, with a row for each of `FITTED_HORIZONS`.
    leverage, sharpe
        The average stock's `RiskFeatures.leverage`, and its yearly Sharpe ratio.
    """

    variance: Floats
    absolute: Floats
    shape: Floats
    rebound: Floats
    leverage: Floats
    sharpe: Floats

    def sharpe_of(self, closes_only: bool, leverage: float) -> float:
        return float(self.sharpe[int(closes_only)] * self._likeness(closes_only, leverage))

    def at(self, horizon: int, closes_only: bool, leverage: float, covariates: int = 0) -> ScaledShape:
        """Between the fitted horizons on a log scale, with zeros for so many further features."""
        places = np.arange(len(FITTED_HORIZONS))
        place = np.interp(np.log(horizon), np.log(FITTED_HORIZONS), places)
        weights = np.maximum(1 - np.abs(places - place), 0)
        variance, absolute, shape, rebound = (
            weights @ rows[int(closes_only)]
            for rows in (self.variance, self.absolute, self.shape, self.rebound)
        )
        likeness, skew, zeros = (
            self._likeness(closes_only, leverage),
            (shape + shape[::-1]) / 2,
            np.zeros(covariates),
        )
        variance, absolute = np.append(variance, zeros), np.append(absolute, zeros)
        return ScaledShape(horizon, variance, absolute, shape - (1 - likeness) * skew, likeness * rebound)

    def _likeness(self, closes_only: bool, leverage: float) -> float:
        """What falls when risk rises has a stock's skew, premium and rebound. A currency starts with none."""
        return min(max(leverage / float(self.leverage[int(closes_only)]), 0), 1)


def _neutral() -> Prior:
    """The coming size is the geometric mean of the four averages of past sizes, and the shape is a t's."""
    is_size = np.char.startswith(FEATURES, "absolute_return")
    intercept = np.array(FEATURES) == "intercept"
    absolute = is_size / is_size.sum() - intercept * np.log(RANGE_PER_ABSOLUTE_RETURN)
    variance = 2 * (absolute + intercept * np.log(_STUDENT_DEVIATION))
    shape = _STUDENT_QUANTILES * _STUDENT_DEVIATION ** (1 - TAIL_SHARE)
    variance, absolute, shape = (
        np.tile(row, (2, len(FITTED_HORIZONS), 1)) for row in (variance, absolute, shape)
    )
    return Prior(
        variance, absolute, shape, rebound=np.zeros(shape.shape[:2]), leverage=np.ones(2), sharpe=np.zeros(2)
    )


PRIORS = Vintages.shipped("models.distributions", Prior, _neutral())
