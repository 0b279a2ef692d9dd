"""Choosing the numbers of states and components."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Literal, get_args

from numpy.typing import ArrayLike

from models.hmm.fit import fit_hmm
from models.hmm.fitted import FittedModel
from models.hmm.nhmm import fit_gmm_nhmm, fit_nhmm
from models.hmm.specs import Topology

Criterion = Literal["bic", "aic", "hqic"]


def select_by_bic(
    topology: Topology,
    X: ArrayLike,
    Z: ArrayLike | None = None,
    *,
    n_states: Sequence[int] = (2, 3),
    n_mix: Sequence[int] | None = None,
    covariate_names: Sequence[str] | None = None,
    lengths: ArrayLike | None = None,
    criterion: Criterion = "bic",
    states: ArrayLike | None = None,
) -> list[FittedModel]:
    """Fit every combination of `n_states` and `n_mix`, and rank the fits.

    Parameters
    ----------
    topology : Topology
        Gives everything else. Its state names and listed start probabilities apply only at its own size.
    X, Z, covariate_names, lengths, states
        As for `fit_nhmm`. With Z the fits are joint; without it the transitions are constant.
    n_states : sequence of int, default (2, 3)
        The numbers of states to try.
    n_mix : sequence of int, optional
        The numbers of components to try, for ``gmm`` emissions; by default the topology's own.
    criterion : {"bic", "aic", "hqic"}, default "bic"
        What ranks the fits. AIC charges least for a parameter, and BIC most.

    Returns
    -------
    list of FittedModel
        All the fits, lowest criterion first.

    References
    ----------
    .. [1] Schwarz, G. (1978). "Estimating the dimension of a model". Annals of Statistics.

    Examples
    --------
    >>> import numpy as np
    >>> from models import Topology, select_by_bic
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(0, np.tile(np.repeat([1, 4], 50), 20))
    >>> [fitted.n_states for fitted in select_by_bic(Topology(), X, n_states=(2, 3))]
    [2, 3]
    """
    if criterion not in get_args(Criterion):
        raise ValueError(f"criterion must be one of {get_args(Criterion)}, not {criterion!r}")
    sizes = list(product(n_states, [topology.emission.components] if n_mix is None else n_mix))
    if not sizes:
        raise ValueError("n_states and n_mix must each list at least one size")
    candidates = [_resize(topology, *size) for size in sizes]

    def fit(candidate: Topology) -> FittedModel:
        if Z is None:
            return fit_hmm(candidate, X, lengths=lengths, states=states)
        with_covariates = fit_gmm_nhmm if candidate.emission.type == "gmm" else fit_nhmm
        return with_covariates(
            candidate, X, Z, covariate_names=covariate_names, lengths=lengths, method="joint", states=states
        )

    return sorted(map(fit, candidates), key=lambda model: getattr(model, criterion))


def _resize(topology: Topology, n_states: int, n_mix: int) -> Topology:
    resized = topology
    if n_mix != topology.emission.components:
        resized = replace(topology, emission=replace(topology.emission, n_mix=n_mix))
    if n_states == topology.n_states:
        return resized
    for setting in ("allowed_transitions", "transmat_prior_matrix"):
        if getattr(topology, setting) is not None:
            raise ValueError(f"n_states can only be {topology.n_states} for a topology with {setting}")
    startprob = topology.startprob if isinstance(topology.startprob, str) else "uniform"
    return replace(resized, n_states=n_states, state_names=None, startprob=startprob)
