"""What the bars up to each close say about the size of the moves to come."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats
from models.bars import Bars
from models.distributions.earnings import news_due, news_score
from models.distributions.random_walk import MIN_VOLATILITY
from models.features import (
    RANGE_PER_ABSOLUTE_RETURN,
    daily_range,
    exponential_average,
    filled,
    log_of_positive,
    trailing_max,
    trailing_sum,
    yesterday,
)
from models.unusual.idle import HALT_BARS

# The columns of `RiskFeatures.shared`, and then of each of its `due`. Numbers are half-lives in bars.
FEATURES = (
    "intercept",
    "range_1",
    "range_5",
    "range_5_squared",
    "absolute_return_5",
    "absolute_return_21",
    "absolute_return_126",
    "absolute_return_1260",
    "gap_2",
    "trend_5",
    "trend_5_by_range_5",
    "volume",
    "volume_3",
    "news",
    "leverage",
    "leverage_by_trend_5",
    "leverage_by_range_5",
    "news_years_ago",
    "news_quarters_ago",
    "news_a_week_off",
)
# One crash or bad tick counts as at most this many usual ranges, or it would echo for years.
LARGEST_MOVE = 15
# A fat-tailed return's variance over the square of its mean size, which one crash cannot set.
VARIANCE_PER_SIZE = 2.0


@dataclass(frozen=True)
class RiskFeatures:
    """Causal features of T days. They are ratios to `level`, so they mean the same for every symbol.

    Attributes
    ----------
    level : (T,)
        The usual daily range of about the last month, as a fraction.
    shared : (T, K)
        The features that are the same for every horizon.
    due : (T, 3) for each horizon
        The reports that may fall within it.
    long_run : (T,)
        The daily variance of all bars so far.
    leverage : (T,)
        How surely falls are followed by wider days: about 1 for a stock index, 0.5 for a stock and 0 for gold.
    drawdown : (T,)
        How much further than usual the price is below the quarter's high, from -1 to 1.
    trading : (T,)
        False once the price has stood still for `HALT_BARS`.
    """

    level: Floats
    shared: Floats
    due: list[Floats]
    long_run: Floats
    leverage: Floats
    drawdown: Floats
    trading: Bools


def risk_features(bars: Bars, horizons: Sequence[int], start: int = 0) -> RiskFeatures:
    """Those of ``bars[start:]``. The averages behind them run over all of the bars."""
    ranges, returns, gaps, usual = _moves(bars)
    # Averaging roots lets a run of wide days count for more than a single very wide one.
    roots, sizes = np.sqrt(ranges), RANGE_PER_ABSOLUTE_RETURN * np.abs(returns)
    level = np.fmax(exponential_average(roots, 21) ** 2, MIN_VOLATILITY)
    trend = np.tanh(np.sqrt(5) * exponential_average(returns, 5) / level)
    log_volume = log_of_positive(bars.volume)
    surge = np.clip(log_volume - yesterday(exponential_average(log_volume, 21)), -1.5, 1.5)
    news = news_score((gaps + ranges) / usual, surge)
    leverage = _leverage(yesterday(trend), np.minimum(np.log(ranges / yesterday(level) + 0.1), 1.5))
    drawdown = _drawdown(bars, level)
    mean_size = filled(np.abs(returns)).cumsum() / np.maximum(np.arange(len(bars)), 1)
    level, trend, leverage = level[start:], trend[start:], leverage[start:]

    def average(values: Floats, half_life: float) -> Floats:
        return exponential_average(values, half_life)[start:]

    def relative(size: Floats) -> Floats:
        return np.log(size / level + 0.1)

    weekly_range = relative(average(roots, 5) ** 2)
    columns = [
        np.ones(len(level)),
        relative(average(roots, 1) ** 2),
        weekly_range,
        np.minimum(weekly_range**2, 0.5),  # a parabola is not to be trusted far out
        *(relative(average(sizes, half_life)) for half_life in (5, 21, 126, 1260)),
        np.log1p(10 * average(gaps, 2) / level),
        trend,
        trend * weekly_range,
        surge[start:],
        average(filled(surge), 3),
        news[start:],
        leverage,
        leverage * trend,
        leverage * weekly_range,
    ]
    shared = np.array(columns).T
    shared[np.isnan(shared)] = 0
    return RiskFeatures(
        level,
        shared,
        due=[np.log1p(10 * reports) for reports in news_due(bars, news, horizons, start)],
        long_run=VARIANCE_PER_SIZE * (mean_size[start:] / level) ** 2,
        leverage=leverage,
        drawdown=drawdown[start:],
        trading=trailing_sum(ranges > 0, HALT_BARS)[start:] > 0,
    )


def _moves(bars: Bars) -> tuple[Floats, Floats, Floats, Floats]:
    """Each day's range, return and overnight gap, cut to `LARGEST_MOVE`, and the usual range before it."""
    # A crash at the open can leave the range itself narrow.
    ranges = np.fmax(daily_range(bars), np.abs(bars.returns))
    gaps = filled(np.abs(log_of_positive(bars.open / yesterday(bars.close))))
    # The averages skip days on which nothing moved: a halt is no sign of calm.
    moves = np.where(ranges > 0, [ranges, bars.returns, gaps], np.nan)
    usual = np.maximum(yesterday(exponential_average(moves[0], 10)), MIN_VOLATILITY)
    largest = filled(LARGEST_MOVE * usual, np.inf)
    ranges, returns, gaps = np.maximum(np.minimum(moves, largest), -largest)
    return ranges, returns, gaps, usual


def _drawdown(bars: Bars, level: Floats) -> Floats:
    depth = np.tanh(np.log(trailing_max(bars.close, 63) / bars.close) / (6 * level))
    return np.asarray(depth - exponential_average(depth, 1260))


def _leverage(trend: Floats, width: Floats) -> Floats:
    """Their correlation over the last years, times -3, and shrunk to 0 while there are few days."""
    product = trend * width
    trend, width = trend + 0 * product, width + 0 * product  # each is unknown where the other is
    x, y, xx, yy, xy = (exponential_average(v, 1260) for v in (trend, width, trend**2, width**2, product))
    correlation = filled((xy - x * y) / np.sqrt(np.abs((xx - x**2) * (yy - y**2)) + 1e-12))
    days = np.isfinite(product).cumsum()
    return np.asarray(-3 * correlation * days / (days + 250))
