"""The covariance of a joint fit's logits, from the observed information of the whole likelihood.

By Louis (1982), that is the information which known states would give, less the variance of their score over
the paths that the data leave open. One forward-backward pass and one banded solve give both. Shapes are those
of `forward_backward`, and n counts all parameters: state by state, its free logits and then its emissions'.
"""

import numpy as np
from scipy.linalg import lapack

from models.arrays import Bools, Floats, Ints
from models.hmm.emissions.curvature import state_derivatives
from models.hmm.forward_backward import ForwardBackward
from models.hmm.known_states import UNKNOWN, log_mask
from models.hmm.logits import derivatives, references, softmax
from models.hmm.model import HMM
from models.hmm.training import Training

# Scaled to a diagonal of 1, an information matrix says nothing along directions with less than this.
_FLAT = 1e-9


def logit_covariances(
    model: HMM,
    training: Training,
    design: Floats,
    logits: Floats,
    driven: Bools,
    regularization: float,
) -> Floats:
    """(K, K, 1 + P, 1 + P): the covariance of each move's standardised `logits`; 0 where they are not fitted.

    The priors count as information. The first state's probabilities, which rest on one day, count as known.
    """
    topology, series = training.topology, training.X.T
    bounds, known = training.em.bounds, training.em.known
    allowed, prior = topology.allowed, topology.prior_moves
    by_move = np.zeros((*logits.shape, len(design)))
    if (allowed.sum(axis=1) == 1).all():
        return by_move
    # As in the fit, the last column stands for the mean covariates, where the pseudo-counts apply.
    design = design.copy()
    design[1:, -1] = 0
    matrices = softmax(logits, allowed, design)
    passes = ForwardBackward(model.n_states, model.n_mix, bounds)
    log_density = model.emissions.log_density(series.T)
    if known is not None:
        log_density += log_mask(known, model.n_states)
    _, weights, moves = passes.smooth(model.startprob, matrices, log_density)
    scores, curvatures, labels = state_derivatives(model.emissions, topology.emission, series, weights)

    fitted = allowed.copy()
    fitted[np.arange(len(allowed)), references(allowed & ~logits.any(axis=2))] = False
    rows = [(np.flatnonzero(fitted[k]), design if driven[k] else design[:1]) for k in range(len(allowed))]
    blocks: list[Floats] = []
    for k, (targets, terms) in enumerate(rows):
        counted = moves[k].copy()
        counted[:, -1] = prior[k]
        lower = np.tril(derivatives(matrices[k], counted, terms, targets)[1])
        ridge = np.tile(np.arange(len(terms)) > 0, len(targets)) / regularization
        blocks += [lower + np.tril(lower, -1).T + np.diag(ridge), curvatures[k]]
    days = _open_days(known, bounds)
    information = -_score_variance(
        [(targets, terms.take(days, axis=1)) for targets, terms in rows],
        *(daily.take(days, axis=2) for daily in (scores, matrices, moves)),
        first_states=weights[:, :, bounds[:-1]].sum(axis=1),
        first_days=np.searchsorted(days, bounds[:-1]),
    )
    first = 0
    for block in blocks:
        own = slice(first, first := first + len(block))
        information[own, own] += block

    is_logit = np.concatenate([np.full(len(block), n % 2 == 0) for n, block in enumerate(blocks)])
    covariance = _invert(information, is_logit, labels.ravel())
    first = 0
    for k, (targets, terms) in enumerate(rows):
        for target in targets:
            own = slice(first, first := first + len(terms))
            by_move[k, target, : len(terms), : len(terms)] = covariance[own, own]
    return by_move


def _open_days(known: Ints | None, bounds: Ints) -> Ints:
    """Each sequence's first day, the hidden days, and those before them. No other step holds a surprise."""
    hidden = np.ones(bounds[-1], bool) if known is None else known == UNKNOWN
    hidden[:-1] |= hidden[1:]
    hidden[bounds[:-1]] = True
    return np.flatnonzero(hidden)


def _score_variance(
    rows: list[tuple[Ints, Floats]],
    scores: Floats,
    matrices: Floats,
    moves: Floats,
    *,
    first_states: Floats,
    first_days: Ints,
) -> Floats:
    """(n, n): given the data the states are a Markov chain, so this is a sum over the surprises of its steps."""
    n_states, _, n_days = moves.shape
    leaving = moves.sum(axis=1, keepdims=True)
    onward = moves / np.maximum(leaving, 1e-300)
    surplus = onward - matrices * (leaving > 0)

    # What a day in each state, and the move out of it, add to the score beyond a day in state 0.
    sizes = [len(targets) * len(terms) + scores.shape[1] for targets, terms in rows]
    firsts = np.cumsum([0, *sizes])
    ahead = np.zeros((firsts[-1], n_days, n_states - 1))
    for k, (targets, terms) in enumerate(rows):
        own = np.concatenate(((surplus[k, targets, None] * terms).reshape(-1, n_days), scores[k]))
        if k == 0:
            ahead[: firsts[1]] = -own[..., None]
        else:
            ahead[firsts[k] : firsts[k + 1], :, k - 1] = own
    ahead = _add_later_days(ahead, onward[1:, 1:] - onward[0, 1:])

    variance = _spread(ahead[:, first_days], first_states, first_states)
    for k, (targets, terms) in enumerate(rows):
        outcomes = ahead[:, 1:].copy()
        for n, target in enumerate(targets):
            own_logits = outcomes[firsts[k] + n * len(terms) :][: len(terms)]
            if target == 0:
                own_logits -= terms[:, :-1, None]
            else:
                own_logits[..., target - 1] += terms[:, :-1]
        variance += _spread(outcomes, moves[k, :, :-1], onward[k, :, :-1])
    return variance


def _add_later_days(daily: Floats, carried: Floats) -> Floats:
    """Solve ``total[:, t] = daily[:, t] + total[:, t + 1] @ carried[..., t].T``, for (n, T, J) and (J, J, T).

    As a banded triangular system LAPACK does it, and there is no loop to compile.
    """
    size, _, n_days = carried.shape
    bands = np.zeros((n_days, size, 2 * size))
    for i, j in np.ndindex(size, size):
        bands[1:, j, size - 1 + i - j] = -carried[i, j, :-1]
    columns = daily.reshape(len(daily), -1).T
    total, _ = lapack.dtbtrs(bands.reshape(-1, 2 * size).T, columns, diag="U", overwrite_b=True)
    return total.T.reshape(daily.shape)


def _spread(outcomes: Floats, expected: Floats, chances: Floats) -> Floats:
    """The summed covariance of draws among K outcomes: 0 for the first, and `outcomes`, (n, T, K - 1).

    `chances` (K, T) are each draw's own, and `expected` is those times the chance that it is made.
    """
    size = outcomes.shape[2]
    total = np.zeros((len(outcomes),) * 2)
    for i, j in np.ndindex(size, size):
        weight = expected[i + 1] * ((i == j) - chances[j + 1])
        total += (outcomes[..., i] * weight) @ outcomes[..., j].T
    return total


def _invert(information: Floats, is_logit: Bools, labels: Ints) -> Floats:
    """The logits' block of the inverse. NaN where the fit is not at a maximum, or does not pin a logit down."""
    ties = (labels[:, None] == np.unique(labels[labels >= 0])).astype(float)
    of_logits, of_emissions = information[is_logit], information[~is_logit]
    # Emissions can have idle parameters, such as the weights of two equal components. Those count as known.
    explained = of_logits[:, ~is_logit] @ ties @ _inverse_root(ties.T @ of_emissions[:, ~is_logit] @ ties)[0]
    root, unknown = _inverse_root(of_logits[:, is_logit] - explained @ explained.T)
    covariance = root @ root.T
    covariance[unknown, unknown] = np.nan
    return covariance


def _inverse_root(information: Floats) -> tuple[Floats, Bools]:
    """A root of the inverse along the directions that curve down, and the parameters that the others move."""
    scale = np.sqrt(np.maximum(abs(information.diagonal()), _FLAT))
    values, axes = np.linalg.eigh(information / scale / scale[:, None])
    curved = values > _FLAT
    root = axes[:, curved] / np.sqrt(values[curved]) / scale[:, None]
    return root, np.linalg.norm(axes[:, ~curved], axis=1) > 1e-6
