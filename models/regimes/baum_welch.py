"""Fitting one hidden state a regime by maximum likelihood, and choosing among sizes by BIC."""

import numpy as np

from models.bars import Bars
from models.hmm import EmissionSpec, FitSpec, InitSpec, Topology, fit_hmm
from models.protocol import Summary
from models.regimes.hidden_fit import HiddenFit
from models.regimes.hidden_model import HiddenModel
from models.regimes.observations import RETURN, observations, training_observations
from models.regimes.tables import regime_names


def fit_baum_welch(settings: HiddenModel, bars: Bars, emission: EmissionSpec) -> HiddenFit:
    """Fit every size that `settings` lists, and keep the best."""
    observed = training_observations(bars, settings.use_range)
    sizes = [settings.n_states] if isinstance(settings.n_states, int) else settings.n_states
    init, spec = InitSpec(n_starts=settings.n_starts), FitSpec(tol=0.02, stickiness=settings.stickiness)
    topologies = [
        Topology(n_states=size, emission=emission, init=init, fit=spec, order_feature=RETURN)
        for size in sizes
    ]
    best = min((fit_hmm(topology, observed) for topology in topologies), key=lambda fitted: fitted.bic)
    return HiddenFit(
        best,
        ranks=np.arange(best.n_states),
        read=lambda bars: (observations(bars, observed.shape[1]), None),
        counts=best.expect(observed)[1],
        known=Summary(regime_names(best.n_states), {}, best.log_likelihood, best.bic, best.converged),
        confidence=settings.confidence,
        horizons=settings.horizons,
    )
