"""How steady regime labels are, and how well they tell calm times from volatile ones."""

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Bools, Floats, Ints
from models.features import trailing_std
from models.scores.samples import Samples, Scores, aligned, ratio

MONTH = 21


def persistence_scores(
    regime: ArrayLike, periods_per_year: int | Ints = 252, samples: Samples | None = None
) -> Scores:
    """`switches_per_year` and the mean length of a spell, `spell_days`, of (N,) regime numbers.

    A hole ends a spell but is no switch.
    """
    samples, (regime,) = aligned(samples, regime=regime)
    switches, steps = samples.sum(switched(regime, samples)), samples.sum(samples.follows)
    return samples.scores(
        switches_per_year=ratio(switches, steps) * periods_per_year,
        spell_days=samples.sizes / (switches + samples.sizes - steps),
    )


def switched(regime: Floats | Ints, samples: Samples) -> Bools:
    """Whether each day's regime differs from that of the trading day before."""
    return samples.follows & (np.diff(regime, prepend=0) != 0)


def future_volatility(returns: ArrayLike) -> Floats:
    """Standard deviation of the 21 daily log returns after each of (T,) days; NaN for the last 21.

    This looks ahead, on purpose.
    """
    _, (returns,) = aligned(None, returns=returns)
    return np.append(trailing_std(returns, MONTH), np.full(MONTH, np.nan))[MONTH:]


def separation_scores(
    volatility: ArrayLike, calm: ArrayLike, volatile: ArrayLike, samples: Samples | None = None
) -> Scores:
    """The mean of (N,) `future_volatility` over the `calm` and over the `volatile` days, and their ratio."""
    samples, (volatility, calm, volatile) = aligned(
        samples, volatility=volatility, calm=calm, volatile=volatile
    )
    known = ~np.isnan(volatility)
    after_calm = samples.mean(volatility, known & (calm > 0))
    after_volatile = samples.mean(volatility, known & (volatile > 0))
    return samples.scores(
        volatility_after_calm=after_calm,
        volatility_after_volatile=after_volatile,
        volatility_ratio=ratio(after_volatile, after_calm),
    )


def daily_separation(volatility: Floats, calm: Bools, volatile: Bools, samples: Samples) -> Floats:
    """The log of the volatility ratio, to first order, as a mean of (N,) daily terms that can be tested."""

    def log_mean(chosen: Bools) -> Floats:
        mean, share = samples.mean(volatility, chosen), samples.mean(chosen)
        mean[mean == 0] = np.nan
        influence = chosen * (volatility / samples.spread(mean) - 1) / samples.spread(share)
        return samples.spread(np.log(mean)) + influence

    return log_mean(volatile) - log_mean(calm)
