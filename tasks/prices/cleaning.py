"""From raw quotes to the bars that models read. Each bar is cleaned from itself and earlier bars alone."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats
from models.bars import Bars
from tasks.prices.actions import Actions, splits
from tasks.prices.quotes import CLOSE, Quotes

UNIT = 100.0
# A move this close to a hundredfold, in logs, is pence mistaken for pounds with a day's trading on top.
UNIT_TOLERANCE = 0.3
# Currencies and futures often close a little outside their range, which is then widened to fit.
RANGE_TOLERANCE = 1.01
# A high that is this many times the low has one of the two in the wrong unit.
WIDEST_RANGE = 50.0


@dataclass(frozen=True)
class Cleaned:
    """The usable bars, and which of them, (T,), had something taken out."""

    bars: Bars
    unit_changed: Bools
    high_below_low: Bools
    non_positive: Bools
    outside_range: Bools


def clean(quotes: Quotes, actions: Actions) -> Cleaned:
    """Drop bars with no positive close, blank impossible values, and keep the unit of the first bar."""
    usable = quotes.usable
    quotes = quotes if usable.all() else quotes[usable]
    opening, high, low, close, adjusted, volume = quotes.values
    unit_steps = _unit_steps(adjusted)
    level = adjusted / UNIT ** np.cumsum(unit_steps) if unit_steps.any() else adjusted.copy()
    scale = level / close

    high_below_low = high < low
    bad_range = (high <= 0) | (low <= 0) | high_below_low
    stray_close = ~bad_range & (_outside(close, low, high) | (high > low * WIDEST_RANGE))
    bad_range |= stray_close
    high = np.where(bad_range, np.nan, np.maximum(high, close))
    low = np.where(bad_range, np.nan, np.minimum(low, close))
    stray_open = (opening > 0) & (
        _outside(opening, low, high) | _outside(opening, close / WIDEST_RANGE, close * WIDEST_RANGE)
    )
    opening = np.where(stray_open | (opening <= 0), np.nan, opening)
    bars = Bars(
        dates=quotes.dates.copy(),
        open=opening * scale,
        high=np.where(opening > high, opening, high) * scale,
        low=np.where(opening < low, opening, low) * scale,
        close=level,
        volume=np.where(volume < 0, np.nan, volume),
        basis=_later_splits(quotes, actions) / scale,
    )
    non_positive = np.asarray((quotes.values[:CLOSE] <= 0).any(axis=0))
    return Cleaned(bars, unit_steps != 0, high_below_low, non_positive, stray_close | stray_open)


def _unit_steps(prices: Floats) -> Floats:
    """1 where prices jump about a hundredfold, -1 where they fall as far, and otherwise 0."""
    moves = np.zeros(len(prices))
    moves[1:] = np.log(prices[1:] / prices[:-1])
    return np.where(np.abs(np.abs(moves) - np.log(UNIT)) < UNIT_TOLERANCE, np.sign(moves), 0.0)


def _outside(prices: Floats, low: Floats, high: Floats) -> Bools:
    return (prices > high * RANGE_TOLERANCE) | (prices * RANGE_TOLERANCE < low)


def _later_splits(quotes: Quotes, actions: Actions) -> Floats:
    """What each close has been divided by since it was quoted."""
    factors = np.ones(len(quotes))
    _, _, _, close, adjusted, _ = quotes.values
    for date, ratio in splits(actions).items():
        day = int(np.searchsorted(quotes.dates, np.datetime64(date)))
        if 0 < day < len(quotes):
            # Some vendors leave the close as quoted, and then the adjusted close steps against it.
            step = np.log(adjusted[day] / close[day] * close[day - 1] / adjusted[day - 1])
            if abs(step - np.log(ratio)) < abs(step):
                continue
        factors[:day] *= ratio
    return factors
