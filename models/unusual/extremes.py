"""Extreme days: moves so large that they cannot be told from an error in the prices."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.arrays import Bools, Floats, Ints
from models.bars import Bars
from models.distributions.quantiles import at_least_normal, chance_of_gain
from models.distributions.shortfall import with_shortfall
from models.features import filled, high_low_range, moved, trailing_sum, yesterday
from models.outputs import QUANTILES
from models.protocol import Fit, Forecasts, Hindsight, Regimes, Rows, Summary, TransitionTable
from models.regimes.tables import surely_volatile

# A log return: just under 1.7-fold, and just over a fall of 40%.
EXTREME_MOVE = 0.52
# The usual move is the median size of the last `USUAL_MOVES`. An extreme one is `FAR_BEYOND` times that,
# and a model reads it as at most `READ_AS` times that: a very bad day, but one that fades.
USUAL_MOVES = 63
FAR_BEYOND = 6
READ_AS = 10
VOLATILE_BARS = 5
LEAST_WIDENING = 2


def extreme_days(bars: Bars, least: float = EXTREME_MOVE) -> Bools:
    """(T,): days whose close moved by `least` and far beyond the usual, or undid such a move at once."""
    extreme = np.abs(bars.returns) >= least
    if extreme.any():
        returns = filled(bars.returns)
        extreme[extreme] = np.abs(returns[extreme]) > FAR_BEYOND * _usual_moves(bars, np.flatnonzero(extreme))
        # The day's own trading can leave the way back from a bad tick just short of `least`.
        extreme[1:] |= extreme[:-1] & (np.abs(returns[1:] + returns[:-1]) < np.abs(returns[:-1]) / 4)
    return extreme


def tamed(bars: Bars, least: float = EXTREME_MOVE) -> Bars:
    """The bars with each extreme move cut down, and later prices rescaled so that their returns stand."""
    return _cut_down(bars, extreme_days(bars, least))


def _cut_down(bars: Bars, extreme: Bools) -> Bars:
    if not extreme.any():
        return bars
    days = np.flatnonzero(extreme)
    # Among the first bars, a tick would otherwise make its own way back look usual.
    largest = READ_AS * _usual_moves(bars, days - extreme[days - 1])
    excess = np.zeros(len(bars))
    excess[days] = bars.returns[days] - np.clip(bars.returns[days], -largest, largest)
    factor = np.exp(-excess.cumsum())
    close = bars.close * factor
    # The rest of such a bar is as doubtful as its close, so it runs from one close to the next.
    has_ranges = trailing_sum(high_low_range(bars) > 0, USUAL_MOVES) > 0
    before = np.where(has_ranges, yesterday(close), np.nan)
    return replace(
        bars,
        open=np.where(extreme, before, bars.open * factor),
        high=np.where(extreme, np.maximum(before, close), bars.high * factor),
        low=np.where(extreme, np.minimum(before, close), bars.low * factor),
        close=close,
        basis=bars.basis / factor,
    )


def _usual_moves(bars: Bars, days: Ints) -> Floats:
    """The usual size of a move as known the day before each of `days`; 0 until there has been one."""
    moves = np.flatnonzero(moved(bars))
    earlier = np.searchsorted(moves, days)
    # The NaNs that fill the first windows are sorted to their ends.
    sizes = np.concatenate((np.full(USUAL_MOVES, np.nan), np.abs(bars.returns[moves])))
    windows = np.sort(sliding_window_view(sizes, USUAL_MOVES)[earlier])
    rows, counts = np.arange(len(days)), np.minimum(earlier, USUAL_MOVES)
    return filled((windows[rows, (counts - 1) // 2] + windows[rows, counts // 2]) / 2)


@dataclass(frozen=True)
class TamedFit(Fit):
    """A fit that reads `tamed` bars, and whose rows show each extreme day for what it may be."""

    fit: Fit
    least: float = EXTREME_MOVE

    def predict(self, bars: Bars, start: int) -> Rows:
        extreme = extreme_days(bars, self.least)
        rows = self.fit.predict(_cut_down(bars, extreme), start)
        if not extreme.any():
            return rows
        moves = np.where(extreme, np.abs(bars.returns), 0)[start:]
        return Rows(
            rows.regimes and self._volatile(rows.regimes, _aftermath(extreme)[start:]),
            [_widened(forecasts, moves) for forecasts in rows.forecasts],
        )

    def hindsight(self, bars: Bars) -> Hindsight | None:
        extreme = extreme_days(bars, self.least)
        path = self.fit.hindsight(_cut_down(bars, extreme))
        if path is None or not extreme.any():
            return path
        probability = None if path.probability is None else np.where(extreme, 1.0, path.probability)
        return Hindsight(self._highest(path.rank, extreme), probability)

    def summary(self) -> Summary:
        return self.fit.summary()

    def transition_table(self) -> TransitionTable | None:
        return self.fit.transition_table()

    def _highest(self, rank: Ints, days: Bools) -> Ints:
        return np.where(days, len(self.summary().regimes) - 1, rank)

    def _volatile(self, regimes: Regimes, days: Bools) -> Regimes:
        chances = regimes.probabilities
        if chances is not None:
            chances = surely_volatile(chances, days)
        rank, p_change = self._highest(regimes.rank, days), regimes.p_change
        if p_change is not None:
            # Within five sessions the model's own label is back, unless that has changed by then.
            p_change = np.where(rank != regimes.rank, 1 - p_change, p_change)
        return replace(regimes, rank=rank, probabilities=chances, p_change=p_change)


def _aftermath(extreme: Bools) -> Bools:
    return trailing_sum(extreme, VOLATILE_BARS) > 0


def _widened(forecasts: Forecasts, moves: Floats) -> Forecasts:
    """Allow for each of (n,) `moves` being undone. They are 0 on ordinary days, whose rows stay as they are."""
    volatility, quantiles, p_up = forecasts.volatility, forecasts.quantiles, forecasts.p_up
    assert volatility is not None and quantiles is not None and p_up is not None
    extreme = moves > 0
    if not extreme.any():
        return forecasts
    # The cap keeps the prices that the quantiles stand for readable after a thousandfold tick.
    wide = np.maximum(np.hypot(volatility, np.minimum(moves, 1) / 2), LEAST_WIDENING * volatility)
    # The model's own shape may be a spike at no change, which no stretching would widen.
    median = quantiles[:, [QUANTILES.index(0.5)]]
    widened = median + at_least_normal(LEAST_WIDENING * (quantiles - median), wide)
    result = replace(
        forecasts,
        p_up=np.where(extreme, chance_of_gain(widened), p_up),
        volatility=np.where(extreme, wide, volatility),
        quantiles=np.where(extreme[:, None], widened, quantiles),
    )
    if forecasts.es_975 is None:
        return result
    tails = with_shortfall(result)
    risk: dict[str, Any] = {
        name: np.where(extreme, getattr(tails, name), getattr(forecasts, name))
        for name in ("var_975", "es_975")
    }
    return replace(result, **risk)
