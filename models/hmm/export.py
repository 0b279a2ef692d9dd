"""The same parameters as an hmmlearn estimator."""

from typing import Any

import numpy as np

from models.arrays import Floats
from models.hmm.emissions import Emissions
from models.hmm.emissions.categorical import Categorical
from models.hmm.emissions.poisson import Poisson


def to_hmmlearn(
    startprob: Floats,
    transmat: Floats,
    emissions: Emissions,
    covariance_type: str = "full",
    as_gmm: bool = False,
) -> Any:
    """An estimator ready to score and decode, or None where hmmlearn has no such emissions."""
    from hmmlearn import hmm

    n_states = emissions.n_states
    if isinstance(emissions, Categorical):
        model = hmm.CategoricalHMM(n_states, n_features=emissions.n_symbols, init_params="")
        model.emissionprob_ = emissions.probabilities.copy()
    elif isinstance(emissions, Poisson):
        model = hmm.PoissonHMM(n_states, init_params="")
        model.lambdas_, model.n_features = emissions.rates.copy(), emissions.n_features
    elif emissions.dof is not None:
        return None
    else:
        covars = {
            "full": emissions.covariances,
            "tied": emissions.covariances[:, 0],
            "diag": emissions.variances,
            "spherical": emissions.variances[..., 0],
        }[covariance_type].copy()
        if as_gmm or emissions.n_mix > 1:
            model = hmm.GMMHMM(n_states, emissions.n_mix, covariance_type=covariance_type, init_params="")
            model.weights_, model.means_ = emissions.weights.copy(), emissions.means.copy()
            model.covars_ = covars
        else:
            model = hmm.GaussianHMM(n_states, covariance_type=covariance_type, init_params="")
            model.means_ = emissions.means[:, 0].copy()
            model.covars_ = covars[0] if covariance_type == "tied" else covars[:, 0]
        model.n_features = emissions.n_features
    model.startprob_, model.transmat_ = np.array(startprob), np.array(transmat)
    return model
