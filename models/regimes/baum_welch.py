"""Fitting one hidden state a regime by maximum likelihood, and choosing among sizes by BIC."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from models.bars import Bars
from models.hmm import (
    EmissionSpec,
    FitSpec,
    FittedModel,
    IdentifiabilityWarning,
    InitSpec,
    Mixture,
    NHMMFittedModel,
    Topology,
    select_by_bic,
)
from models.protocol import Fit, Summary, UnsuitableData
from models.regimes.covariates import covariate_values
from models.regimes.hidden_fit import HiddenFit
from models.regimes.hidden_model import HiddenModel
from models.regimes.ladder import clear_days
from models.regimes.observations import LOG_RANGE, MIN_DAYS, RETURN, observations, training_observations
from models.regimes.tables import nullable, regime_names
from models.unusual.fitting import fit_regimes

# In mean absolute returns. Training clips there, or else a bad tick gets a regime to itself.
_WIDEST_RETURN = 15


def fit_baum_welch(
    settings: HiddenModel,
    bars: Bars,
    emission: EmissionSpec,
    covariates: Sequence[str] = (),
    n_mix: int | Sequence[int] = 1,
    anchor: bool = False,
) -> Fit:
    """Fit every size that `settings` and `n_mix` list, jointly with any `covariates`, and keep the best.

    With `anchor` and two regimes, the regimes of the `clear_days` are taken as known.
    """
    return fit_regimes(
        lambda bars: _fit_best(settings, bars, emission, covariates, n_mix, anchor),
        bars,
        min(_listed(settings.n_states)),
        settings.horizons,
    )


def _fit_best(
    settings: HiddenModel,
    bars: Bars,
    emission: EmissionSpec,
    covariates: Sequence[str],
    n_mix: int | Sequence[int],
    anchor: bool,
) -> HiddenFit:
    sizes = _listed(settings.n_states)
    anchored = anchor and sizes == [2]
    everything = training_observations(bars, settings.use_range or anchored)
    # The first bar has no return, and EM is quicker without gaps.
    known = clear_days(bars, everything, settings.train_years)[1:] if anchored else None
    drivers = _training_covariates(bars, covariates)[1:] if covariates else None
    observed = everything[1:] if settings.use_range else everything[1:, :LOG_RANGE]
    limit = _WIDEST_RETURN * np.nanmean(np.abs(observed[:, RETURN]))
    observed[:, RETURN] = observed[:, RETURN].clip(-limit, limit)
    topology = Topology(
        emission=emission,
        init=InitSpec(n_starts=settings.n_starts),
        fit=FitSpec(tol=0.05, stickiness=settings.stickiness),
    )
    with warnings.catch_warnings(action="ignore", category=IdentifiabilityWarning):
        candidates = select_by_bic(
            topology, observed, drivers, n_states=sizes, n_mix=_listed(n_mix), states=known
        )
    best = candidates[0]
    calmest_first = _calmest_first(best)

    parameters: dict[str, Any] = {}
    if len(candidates) > 1:
        parameters["candidates"] = {
            name: [getattr(candidate, name) for candidate in candidates]
            for name in ("n_states", "n_mix", "log_likelihood", "bic")
        }
    if isinstance(best, NHMMFittedModel):
        parameters["covariates"] = {"name": covariates, **_logits(best, calmest_first)}

    def read(bars: Bars) -> tuple[Floats, Floats | None]:
        values = covariate_values(bars, covariates) if covariates else None
        return observations(bars, observed.shape[1]), values

    return HiddenFit(
        best,
        ranks=np.argsort(calmest_first),
        read=read,
        training=bars,
        known=Summary(regime_names(best.n_states), parameters, best.log_likelihood, best.bic, best.converged),
        confidence=settings.confidence,
        horizons=settings.horizons,
        marks_crashes=True,
    )


def _listed(sizes: int | Sequence[int]) -> list[int]:
    return [sizes] if isinstance(sizes, int) else sorted(set(sizes))


def _training_covariates(bars: Bars, names: Sequence[str]) -> Floats:
    values = covariate_values(bars, names)
    for name, column in zip(names, values.T, strict=True):
        known = column[np.isfinite(column)]
        if len(known) < MIN_DAYS or np.ptp(known) < 1e-9:
            raise UnsuitableData(f"the covariate {name} varied on fewer than {MIN_DAYS} training days")
    return values


def _calmest_first(fitted: FittedModel) -> Ints:
    """The states by their typical day. By variance, one far sub-mode could make the calm one volatile."""
    emissions = fitted.emissions
    assert isinstance(emissions, Mixture)
    if emissions.n_features > LOG_RANGE:
        return np.argsort(emissions.state_means[:, LOG_RANGE])
    sizes = emissions.covariances[:, :, RETURN, RETURN] + emissions.means[:, :, RETURN] ** 2
    return np.argsort(np.sum(emissions.weights * np.log(sizes), axis=1))


def _logits(fitted: NHMMFittedModel, order: Ints) -> dict[str, Any]:
    """The log-odds of each move against staying, and their slopes per standard deviation, flat and by rank."""
    logits = fitted.coefficients[np.ix_(order, order)]
    logits = logits - np.einsum("iip->ip", logits)[:, None]
    slopes, errors = logits[:, :, 1:], fitted.standard_errors[np.ix_(order, order)][:, :, 1:]
    return {
        "mean": fitted.covariate_mean,
        "sd": fitted.covariate_scale,
        "logit_at_means": (logits[:, :, 0] + slopes @ fitted.covariate_mean).ravel(),
        "coefficient": (slopes * fitted.covariate_scale).ravel(),
        "standard_error": nullable((errors * fitted.covariate_scale).ravel()),
    }
