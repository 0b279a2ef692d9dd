"""Hidden Markov models: any emissions and any transitions over one forward-backward pass."""

from models.hmm.emissions.categorical import Categorical
from models.hmm.emissions.mixture import Mixture
from models.hmm.fit import FittedModel, fit_hmm
from models.hmm.model import HMM
from models.hmm.specs import EmissionSpec, FitSpec, InitSpec, Topology

__all__ = [
    "HMM",
    "Categorical",
    "EmissionSpec",
    "FitSpec",
    "FittedModel",
    "InitSpec",
    "Mixture",
    "Topology",
    "fit_hmm",
]
