"""A few words on each model and baseline, for a reader who has not opened the manual."""

from warehouse.store.report import model_types
from warehouse.tables import Connection

BY_CLASS = {
    "Hmm": "hidden levels of volatility",
    "PlainHmm": "textbook hidden Markov model",
    "Nhmm": "switches driven by covariates",
    "GmmNhmm": "covariates and sub-modes",
    "DiscreteHmm": "counts of up and down days",
    "Jump": "clusters, with a cost to switch",
    "Trend": "bull or bear market",
    "MarkovChainModel": "what followed moves of each size",
    "RandomForest": "many trees on the last few days",
    "GradientBoosting": "trees that correct each other",
    "ExtraTrees": "many trees with random splits",
    "DecisionTree": "one tree on the last few days",
    "BaggedTrees": "trees on resampled days",
    "RandomWalk": "expects no change",
    "Garch": "standard volatility model",
    "Combined": "blend of volatility signals",
    "Correlated": "common factor and fat tails",
    "RiskMetrics": "normal, on recent volatility",
    "Historical": "past days replayed",
    "PortfolioHmm": "levels of volatility of the whole",
}
_BASELINES = {
    "random_walk": BY_CLASS["RandomWalk"],
    "buy_and_hold": "always invested",
    "observed_rate": "how often labels changed",
    "majority_class": "the commonest state",
    "yesterday": "yesterday's true state",
}


def glossary(con: Connection) -> dict[str, str]:
    """By the name that a model has in this warehouse."""
    own = {model: BY_CLASS.get(kind or "", "your own model") for model, kind in model_types(con).items()}
    return _BASELINES | own
