"""Bullish and bearish regimes, decoded from a coarse encoding of each day."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from models.arrays import Floats, Ints
from models.bars import Bars
from models.chains.encodings import LARGEST_BUCKET, return_buckets
from models.features import trailing_mean
from models.protocol import Fit, Model, Summary, UnsuitableData

_REGIMES = ("bullish", "bearish")
_BUCKETS = tuple(f"{bucket:+d} sd" for bucket in range(-LARGEST_BUCKET, LARGEST_BUCKET + 1))
_NOISE = 1e-9  # adjusting prices for a later split must not break a tie


class DiscreteHmm(Model):
    """Discrete HMM that infers from the day's move whether the high is above its trailing mean.

    Its regimes are `bullish` and `bearish`. The true state can be read off the bars, so its scores measure
    decoding.

    Parameters
    ----------
    method : {"counts", "baum_welch"}, default "counts"
        Count the tables along the known states, or fit them to the observations alone.
    observation : {"is_up", "above_open", "return_bucket"}, default "is_up"
        Close above the previous close, close above the open, or the return's bucket.
    window : int, default 20
        Days in the trailing mean that defines the state.
    train_years : float or None, default None
        Years of bars that a fit learns from; all of them if unset.
    refit : str, default "quarterly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Bars, DiscreteHmm
    >>> bars = Bars.from_frame(sp500.load())
    >>> fit = DiscreteHmm().fit(bars[:2400])
    >>> rank = fit.predict(bars[:2460], start=2399).regimes.rank
    >>> str(bars.dates[2459]), fit.summary().regimes[rank[-1]]
    ('2008-10-13', 'bearish')

    References
    ----------
    .. [1] Rabiner, L. R. (1989). A tutorial on hidden Markov models and selected applications in speech
       recognition. Proceedings of the IEEE 77(2).
    """

    version = 2
    labels_regimes: ClassVar[bool] = True

    train_years: float | None = Field(
        None, ge=1, description="Years of bars that a fit learns from; all of them if unset."
    )
    method: Literal["counts", "baum_welch"] = Field(
        "counts",
        description="Count the tables along the known states, or fit them to the observations alone.",
    )
    observation: Literal["is_up", "above_open", "return_bucket"] = Field(
        "is_up", description="Close above the previous close, close above the open, or the return's bucket."
    )
    window: int = Field(20, ge=2, le=200, description="Days in the trailing mean that defines the state.")

    def fit(self, bars: Bars) -> Fit:
        from models.hmm import Categorical, EmissionSpec, FitSpec, Topology, fit_hmm
        from models.regimes.counted import count_hmm
        from models.regimes.hidden_fit import HiddenFit

        observed = self.encode(bars)
        if not np.fmin.reduce(observed) < np.fmax.reduce(observed):
            raise UnsuitableData(f"the observation {self.observation} is missing or never changes")
        symbols = _BUCKETS if self.observation == "return_bucket" else ("not up", "up")
        if self.method == "counts":
            hmm = count_hmm(self.true_ranks(bars), observed, n_symbols=len(symbols))
            ranks, converged = np.arange(2), True
        else:
            emission = EmissionSpec(type="categorical", n_symbols=len(symbols))
            hmm = fitted = fit_hmm(Topology(emission=emission, fit=FitSpec(tol=0.01)), observed)
            ranks, converged = np.array([1, 0]), fitted.converged  # its states come lowest code first
        assert isinstance(hmm.emissions, Categorical)
        parameters = {"observations": symbols, "emissions": hmm.emissions.probabilities[ranks]}
        return HiddenFit(
            hmm,
            ranks,
            read=lambda bars: (self.encode(bars), None),
            training=bars,
            known=Summary(_REGIMES, parameters, converged=converged),
            bic_penalty=2 * len(symbols) * np.log(len(observed)),
            true_ranks=self.true_ranks if self.method == "counts" else None,
        )

    def encode(self, bars: Bars) -> Floats:
        """Each day's observation.

        Parameters
        ----------
        bars
            One symbol's.

        Returns
        -------
        ndarray of shape (T,)
            A code from 0 that rises with the price, or NaN.
        """
        if self.observation == "return_bucket":
            return return_buckets(bars) + LARGEST_BUCKET
        move = bars.returns if self.observation == "is_up" else bars.close / bars.open - 1
        return np.where(np.isnan(move), np.nan, move > _NOISE)

    def true_ranks(self, bars: Bars) -> Ints:
        """Bullish where the high, or the close of a bar without one, is above its trailing mean.

        Parameters
        ----------
        bars
            One symbol's.

        Returns
        -------
        ndarray of shape (T,)
            0 for bullish and 1 for bearish.
        """
        high = np.where(np.isnan(bars.high), bars.close, bars.high)
        return np.where(high > trailing_mean(high, self.window) * (1 + _NOISE), 0, 1)
