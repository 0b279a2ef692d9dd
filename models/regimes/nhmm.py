"""Regimes whose chance of a switch depends on covariates."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from models.bars import Bars
from models.protocol import Fit
from models.regimes.covariates import BUILT_IN, covariate_name
from models.regimes.hidden_model import (
    EACH_ONCE,
    HiddenModel,
    confidence_field,
    starts_field,
    stickiness_field,
)

ComponentCount = Annotated[int, Field(ge=1, le=4)]
Covariate = Annotated[str, AfterValidator(covariate_name)]


class _CovariateModel(HiddenModel):
    version = 3

    # Observed day by day, the range makes two states flicker. It does more as a covariate.
    use_range: bool = Field(False, description="Observe the high-low range beside the return.")
    covariates: Annotated[tuple[Covariate, ...], EACH_ONCE] = Field(
        ("range", "momentum"),
        max_length=6,
        description="What drives a switch: `volatility`, `range`, `volume`, `momentum`, "
        "a symbol such as `^VIX`, or a series such as `T10Y3M` or `CPI:change`.",
    )
    anchor: bool = Field(
        True, description="With two regimes, take clearly calm and clearly volatile training days as known."
    )
    stickiness: float = stickiness_field(100.0)
    # Anchored fits all find the same regimes, and a race would swap sub-modes from night to night.
    n_starts: int = starts_field(1)
    confidence: float = confidence_field(0.95)

    def other_symbols(self) -> tuple[str, ...]:
        return tuple(name for name in self.covariates if name not in BUILT_IN)


class Nhmm(_CovariateModel):
    """HMM whose transitions are driven by covariates, fitted jointly.

    Parameters
    ----------
    covariates : tuple of str, default ("range", "momentum")
        What drives a switch: `volatility`, `range`, `volume`, `momentum`, a symbol such as `^VIX`, or a series
        such as `T10Y3M` or `CPI:change`.
    emission : {"student_t", "gaussian"}, default "student_t"
        Distribution of a day within a regime.
    anchor : bool, default True
        With two regimes, take clearly calm and clearly volatile training days as known.
    n_states, use_range, confidence, stickiness, n_starts, horizons, train_years, refit
        As for `Hmm`, except that by default the range is not observed, `confidence` is 0.95, `stickiness` is
        100 and `n_starts` is 1.

    Examples
    --------
    >>> from arch.data import nasdaq, sp500
    >>> from models import Nhmm, replay
    >>> model = Nhmm(covariates=["^IXIC"])
    >>> len(replay(model, sp500.load(), "2018-12-01", covariates={"^IXIC": nasdaq.load()}).regimes)
    19

    References
    ----------
    .. [1] Diebold, F. X., Lee, J.-H. and Weinbach, G. C. (1994). Regime switching with time-varying transition
       probabilities.
    """

    emission: Literal["student_t", "gaussian"] = Field(
        "student_t", description="Distribution of a day within a regime."
    )

    def fit(self, bars: Bars) -> Fit:
        from models.hmm import EmissionSpec
        from models.regimes.baum_welch import fit_baum_welch

        return fit_baum_welch(
            self, bars, EmissionSpec(type=self.emission), self.covariates, anchor=self.anchor
        )


class GmmNhmm(_CovariateModel):
    """A Gaussian mixture in each regime, with transitions driven by covariates, fitted jointly.

    Parameters
    ----------
    n_mix : int or tuple of int, default 2
        Sub-modes in a regime, 1 to 4, or a list from which each fit chooses by BIC.
    covariates, anchor, n_states, use_range, confidence, stickiness, n_starts, horizons, train_years, refit
        As for `Nhmm`.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import GmmNhmm, replay
    >>> replay(GmmNhmm(), sp500.load(), "2018-12-24", until="2018-12-24").regimes["regime"].item()
    'volatile'

    References
    ----------
    .. [1] Diebold, F. X., Lee, J.-H. and Weinbach, G. C. (1994). Regime switching with time-varying transition
       probabilities.
    .. [2] Rabiner, L. R. (1989). A tutorial on hidden Markov models and selected applications in speech
       recognition. Proceedings of the IEEE 77(2).
    """

    n_mix: ComponentCount | Annotated[tuple[ComponentCount, ...], Field(min_length=1)] = Field(
        2, description="Sub-modes in a regime, 1 to 4, or a list from which each fit chooses by BIC."
    )

    def fit(self, bars: Bars) -> Fit:
        from models.hmm import EmissionSpec
        from models.regimes.baum_welch import fit_baum_welch

        return fit_baum_welch(self, bars, EmissionSpec(type="gmm"), self.covariates, self.n_mix, self.anchor)
