"""The headline regime."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from models.bars import Bars
from models.protocol import Fit, Summary
from models.regimes.hidden_model import HiddenModel
from models.regimes.observations import observations, training_observations
from models.unusual.fitting import fit_regimes


class Hmm(HiddenModel):
    """HMM on returns and, where there is one, the daily range.

    By default the hidden states are a ladder of volatility levels, grouped under the regimes. It gives a
    steady label, filtered probabilities and the distribution of later returns.

    Parameters
    ----------
    n_states : int or tuple of int, default 2
        Number of regimes, 2 to 5, or a list from which each fit chooses by BIC.
    use_range : bool, default True
        Observe the high-low range beside the return.
    confidence : float, default 0.98
        A label stands until it is this probably wrong; 0 gives the most probable regime.
    stickiness : float, default 0.0
        Days of staying put that Baum-Welch adds to each regime's count.
    n_starts : int, default 2
        Starts of Baum-Welch, of which the best is kept.
    horizons : tuple of int, default (1, 5, 21)
        Trading days ahead to forecast.
    method : {"ladder", "baum_welch"}, default "ladder"
        `ladder`: seven volatility levels under the regimes. `baum_welch`: one state a regime, by maximum
        likelihood.
    emission : {"student_t", "gaussian"}, default "student_t"
        Distribution of a day within a state.
    volatile_share : float, default 0.17
        Share of training days that the ladder takes as volatile.
    train_years : float or None, default 10
        Years of bars that a fit learns from.
    refit : str, default "quarterly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Bars, Hmm
    >>> bars = Bars.from_frame(sp500.load())
    >>> fit = Hmm().fit(bars[:2400])
    >>> rank = fit.predict(bars[:2460], start=2399).regimes.rank
    >>> str(bars.dates[2459]), fit.summary().regimes[rank[-1]]
    ('2008-10-13', 'volatile')

    References
    ----------
    .. [1] Hamilton, J. D. (1989). A new approach to the economic analysis of nonstationary time series and
       the business cycle. Econometrica 57(2).
    .. [2] Alizadeh, S., Brandt, M. W. and Diebold, F. X. (2002). Range-based estimation of stochastic
       volatility models. Journal of Finance 57(3).
    """

    version = 3

    method: Literal["ladder", "baum_welch"] = Field(
        "ladder",
        description="`ladder`: seven volatility levels under the regimes. "
        "`baum_welch`: one state a regime, by maximum likelihood.",
    )
    emission: Literal["student_t", "gaussian"] = Field(
        "student_t", description="Distribution of a day within a state."
    )
    volatile_share: float = Field(
        0.17, ge=0.01, le=0.5, description="Share of training days that the ladder takes as volatile."
    )

    @model_validator(mode="after")
    def _settings_suit_the_method(self) -> Self:
        unused = ("stickiness", "n_starts") if self.method == "ladder" else ("volatile_share",)
        for name in unused:
            if getattr(self, name) != Hmm.model_fields[name].default:
                raise ValueError(f'{name} does not apply to method = "{self.method}"')
        if self.method == "ladder" and not isinstance(self.n_states, int):
            raise ValueError('choosing n_states by BIC needs method = "baum_welch"')
        return self

    def fit(self, bars: Bars) -> Fit:
        from models.hmm import EmissionSpec
        from models.regimes.baum_welch import fit_baum_welch

        if self.method == "baum_welch":
            return fit_baum_welch(self, bars, EmissionSpec(type=self.emission))
        assert isinstance(self.n_states, int)
        return fit_regimes(self._fit_ladder, bars, self.n_states, self.horizons)

    def _fit_ladder(self, bars: Bars) -> Fit:
        from models.hmm import EmissionSpec
        from models.regimes.hidden_fit import HiddenFit
        from models.regimes.ladder import RANKS, fit_ladder
        from models.regimes.tables import regime_names

        assert isinstance(self.n_states, int)
        emission = EmissionSpec(type=self.emission)
        observed = training_observations(bars, self.use_range)
        hmm, n_parameters = fit_ladder(bars, observed, emission, self.volatile_share, self.train_years)
        return HiddenFit(
            hmm,
            ranks=np.array(RANKS[self.n_states]),
            read=lambda bars: (observations(bars, observed.shape[1]), None),
            training=bars,
            known=Summary(regime_names(self.n_states), {}, converged=True),
            bic_penalty=n_parameters * np.log(len(observed)),
            confidence=self.confidence,
            horizons=self.horizons,
            marks_crashes=True,
        )
