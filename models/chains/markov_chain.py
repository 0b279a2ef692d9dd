"""The nightly's Markov chain: forecasts from the exact distribution of the summed price moves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from models.arrays import Bools, Floats, Ints
from models.bars import Bars
from models.chains.encodings import LOOKBACK, PriceColumn, bucket_widths, price_changes, return_buckets
from models.distributions.shortfall import with_shortfall
from models.outputs import QUANTILES
from models.protocol import HORIZONS, Fit, Forecasts, Model, Rows, TransitionTable, UnsuitableData
from models.unusual.extremes import TamedFit, extreme_days, tamed
from models.unusual.fitting import fit_forecasts

if TYPE_CHECKING:
    from models.chains.chain import MarkovChain

# Changes of a fixed size can add up to more than the price. Such a path ends at this share of it.
_LOWEST_PRICE = 0.01
# Counts can add up to a quantile's level exactly. Rounding must not then carry it over a sum that cannot occur.
_ROUNDING = 1e-12


class MarkovChainModel(Model):
    """A Markov chain on encoded price moves.

    Forecasts come from the exact distribution of the summed moves over every path of the chain.

    Parameters
    ----------
    column : {"open", "high", "low", "close"}, default "close"
        The price whose moves the chain counts.
    encoding : {"return_bucket", "price_change"}, default "return_bucket"
        A state is the return in standard deviations, or the change of the rounded price.
    tick : float, default 1.0
        What `price_change` rounds prices to.
    order : int, default 1
        How many days' states the next one depends on.
    min_count : int, default 20
        Forecasts back off to a shorter context from one that was seen fewer times.
    train_years : float or None, default 10
        Years of bars that a fit learns from.
    refit : str, default "quarterly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Bars, MarkovChainModel
    >>> bars = Bars.from_frame(sp500.load())
    >>> rows = MarkovChainModel().fit(bars[:1000]).predict(bars[:1010], start=999)
    >>> [forecast.horizon for forecast in rows.forecasts]
    [1, 5, 21]
    >>> round(float(rows.forecasts[0].volatility[-1]), 3)
    0.016

    References
    ----------
    .. [1] Anderson, T. W. and Goodman, L. A. (1957). Statistical inference about Markov chains. Annals of
       Mathematical Statistics 28(1).
    """

    version = 3

    column: PriceColumn = Field("close", description="The price whose moves the chain counts.")
    encoding: Literal["return_bucket", "price_change"] = Field(
        "return_bucket",
        description="A state is the return in standard deviations, or the change of the rounded price.",
    )
    tick: float = Field(1.0, ge=1e-9, description="What `price_change` rounds prices to.")
    order: int = Field(1, ge=1, le=3, description="How many days' states the next one depends on.")
    min_count: int = Field(
        20, ge=1, description="Forecasts back off to a shorter context from one that was seen fewer times."
    )

    def fit(self, bars: Bars) -> Fit:
        if self.encoding == "return_bucket":
            return fit_forecasts(self._fit, bars, HORIZONS, keep_table=True)
        # Whole ticks count unchanged days and steady gains as they are. An extreme day's change is in
        # ticks of a doubtful price, so it is not counted.
        return TamedFit(self._fit(tamed(bars), skip=extreme_days(bars)))

    def _fit(self, bars: Bars, skip: Bools | bool = False) -> MarkovChainFit:
        from models.chains.chain import MarkovChain

        states = np.where(skip, np.nan, self.encode(bars))
        if np.isnan(states).all():
            raise UnsuitableData(f"there are no {self.column} prices to count")
        return MarkovChainFit(self, MarkovChain.fit(states, self.order, self.min_count))

    def encode(self, bars: Bars) -> Floats:
        """Each day's state.

        Parameters
        ----------
        bars
            One symbol's.

        Returns
        -------
        ndarray of shape (T,)
            NaN where it is unknown.
        """
        if self.encoding == "price_change":
            return price_changes(bars, self.column, self.tick)
        return return_buckets(bars, self.column)


@dataclass(frozen=True)
class MarkovChainFit(Fit):
    """A chain, and the settings that turn bars into its states and its sums into returns."""

    model: MarkovChainModel
    chain: MarkovChain

    def predict(self, bars: Bars, start: int) -> Rows:
        from models.chains.sums import TooManySums, sum_distributions

        model = self.model
        unread = max(start - LOOKBACK - model.order, 0)
        bars, start = bars[unread:], start - unread
        if model.encoding == "price_change":
            prices = getattr(bars, model.column)
            quoted = np.where(np.isnan(prices), bars.close, prices) * bars.basis
            steps, step_sizes = np.rint(self.chain.states / model.tick), model.tick / quoted
        else:
            steps, step_sizes = self.chain.states, bucket_widths(bars)
        rows = self.chain.rows(model.encode(bars))[start:]
        try:
            sums = sum_distributions(self.chain.table, steps.astype(np.int64), rows, HORIZONS)
        except TooManySums:
            raise UnsuitableData(
                f"a tick of {model.tick:g} is too small for these prices; raise it"
            ) from None
        return Rows(
            forecasts=[
                self._forecasts(horizon, *distribution, step_sizes[start:, None])
                for horizon, distribution in zip(HORIZONS, sums, strict=True)
            ]
        )

    def transition_table(self) -> TransitionTable:
        return self.chain.transitions()

    def _forecasts(self, horizon: int, sums: Ints, probabilities: Floats, step_sizes: Floats) -> Forecasts:
        """A sum stands for every move that rounds to it, so a sum of 0 is up half of the time."""
        returns = self._log_returns(sums * step_sizes)
        mean = (probabilities * returns).sum(axis=1)
        variance = (probabilities * (returns - mean[:, None]) ** 2).sum(axis=1)
        rounding_variance = self._log_returns(step_sizes[:, 0]) ** 2 / 12
        forecasts = Forecasts(
            horizon,
            expected_return=mean,
            p_up=(probabilities * np.heaviside(sums, 0.5)).sum(axis=1).clip(max=1),
            volatility=np.sqrt(np.maximum(variance, rounding_variance)),
            quantiles=self._log_returns(_quantiles(sums, probabilities) * step_sizes),
        )
        return with_shortfall(forecasts)

    def _log_returns(self, moves: Floats) -> Floats:
        if self.model.encoding == "price_change":
            return np.log1p(np.maximum(moves, _LOWEST_PRICE - 1))
        return moves


def _quantiles(sums: Ints, probabilities: Floats) -> Floats:
    """`QUANTILES` of each row, (n, 7), with each sum's probability spread evenly over the unit around it."""
    cumulative = probabilities.cumsum(axis=1)
    cells = np.array([(cumulative >= level - _ROUNDING).argmax(axis=1) for level in QUANTILES]).T
    days = np.arange(len(cells))[:, None]
    return sums[cells] + 0.5 - (cumulative[days, cells] - QUANTILES).clip(min=0) / probabilities[days, cells]
