"""The models that the nightly knows. Each runs by default, under its own name."""

from pkgutil import resolve_name

from models.protocol import Model

REGISTRY: dict[str, str] = {
    "hmm": "models.regimes.hmm:Hmm",
    "plain_hmm": "models.regimes.plain_hmm:PlainHmm",
    "markov_chain": "models.chains.markov_chain:MarkovChainModel",
    "random_forest": "models.regressors.ensembles:RandomForest",
    "random_walk": "models.distributions.random_walk:RandomWalk",
}
HEADLINE = "hmm"
FORECASTER = "random_forest"


def model_type(name: str) -> type[Model]:
    return resolve_name(REGISTRY[name])
