"""Where EM starts: each strategy labels the days, and the labels give the first parameters."""

from functools import cache, partial
from itertools import islice, permutations

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.hmm import log_space
from models.hmm.em import EM
from models.hmm.kernels import kernel
from models.hmm.known_states import follow, nearest_known
from models.hmm.specs import Topology

# Days that a recent level or spread averages over, in turn. With 1 the rows are clustered as they are.
_WINDOWS = (11, 1, 41, 5, 101)
# The share of a state's days that its first component starts with, in turn. None puts them side by side.
_CORES = (0.95, None, 0.997, 0.5)
# From known states, EM has the shortest way to go from this one.
_KNOWN_CORE = 0.8
_CLUSTERED_DAYS = 250
_LLOYD_ROUNDS = 8
_STAY = 0.9
_MOST_ORDERS = 5040
_ORDERS_TRIED = 6


def draw_starts(em: EM, topology: Topology, rng: np.random.Generator) -> list[Floats]:
    """One vector for each of the topology's starts."""
    n_states, n_mix = em.emissions.shape
    features, allowed, first_state = em.emissions.features, topology.allowed, topology.first_state
    view = cache(partial(_view, features))
    # Where much is known, that is a better first guess than any clusters.
    path = None if em.known is None else nearest_known(em.known, n_states)
    starts = []
    for n in range(topology.init.n_starts):
        strategy, core = topology.init.strategy, _CORES[n % len(_CORES)]
        if n == 0 and path is not None:
            states, strategy, core = path, "data_frequencies", _KNOWN_CORE
        else:
            states = label_days(view(_WINDOWS[n % len(_WINDOWS)]), n_states, strategy, rng)
            if not allowed.all():
                states = _fit_to_moves(states, allowed, first_state, em.bounds)
            if em.known is not None:
                states = follow(states, em.known, n_states)
        components = states * n_mix
        if n_mix > 1:
            components += _split(features, states, n_mix, core, rng)
        # Every component gets a little of every day, so that none starts empty or collapsed.
        weights = (components == np.arange(n_states * n_mix)[:, None]) + 1 / len(states)
        moves = _moves(states, n_states, strategy, rng)
        starts.append(_start(em, topology, weights.reshape(n_states, n_mix, -1), moves))
    return starts


def start_from(em: EM, topology: Topology, weights: Floats, moves: Floats, order: Ints) -> Floats:
    """A vector from another fit's expectations, (K, M, T) and (K, K), with its states in this order."""
    return _start(em, topology, weights[order], moves[np.ix_(order, order)] + 1)


def _start(em: EM, topology: Topology, weights: Floats, moves: Floats) -> Floats:
    matrix = moves.flatten()
    em.transitions.constrain(matrix)
    return np.concatenate((topology.first_state, matrix, em.emissions.initial(weights)))


def state_orders(n_states: int) -> Ints:
    """The ways to order the states, one a row and the present order first; all of them up to seven states."""
    return np.array(list(islice(permutations(range(n_states)), _MOST_ORDERS)))


def rank_renamings(moves: Floats, allowed: Bools) -> Ints:
    """New names for the states, one way a row: first the way that makes the most of `moves`, (K, K), allowed."""
    orders = state_orders(len(allowed))
    kept = allowed[orders[:, :, None], orders[:, None, :]] * moves
    return orders[np.argsort(-kept.sum(axis=(1, 2)), kind="stable")]


def _view(features: Floats, window: int) -> Floats:
    """Regimes of returns differ in spread, not in level, and clustering single days cannot see that."""
    if window == 1:
        return features
    level = moving_average(features, window)
    return np.concatenate((level, np.log(moving_average(abs(features - level), window) + 0.1)))


def label_days(view: Floats, n_labels: int, strategy: str, rng: np.random.Generator) -> Ints:
    if strategy == "uniform":
        along = rng.standard_normal(len(view)) @ view
        return along.argsort(kind="stable").argsort() * n_labels // len(along)
    rounds = 0 if strategy == "random" else _LLOYD_ROUNDS
    sample = view.take(rng.integers(view.shape[1], size=_CLUSTERED_DAYS), axis=1)
    return _nearest(view, _kmeans(sample, rng.random(n_labels), rounds))[0]


def _split(features: Floats, states: Ints, n_mix: int, core: float | None, rng: np.random.Generator) -> Ints:
    """Part each state's days into components: side by side, or a `core` share within ever rarer tails."""
    components = np.zeros_like(states)
    for state in range(states.max() + 1):
        days = np.flatnonzero(states == state)
        if len(days) == 0:
            continue
        view = features.take(days, axis=1)
        if core is None:
            components[days] = label_days(view, n_mix, "kmeans", rng)
        else:
            outward = np.square(view - view.mean(axis=1, keepdims=True)).sum(axis=0).argsort()
            for m in range(1, n_mix):
                components[days[outward[int(len(days) * (1 - (1 - core) ** m)) :]]] = m
    return components


def _count_moves(states: Ints, n_states: int) -> Floats:
    counts = np.bincount(states[:-1] * n_states + states[1:], minlength=n_states**2)
    return counts.reshape(n_states, -1).astype(float)


def _fit_to_moves(clusters: Ints, allowed: Bools, first_state: Floats, bounds: Ints) -> Ints:
    """Rename the clusters so that a path of allowed moves can follow them on as many days as possible."""
    n_states = len(allowed)

    def days_followed(order: Ints) -> float:
        agrees = (order[clusters] == np.arange(n_states)[:, None, None]).astype(float)
        log_space.fold_in_start(first_state, bounds, agrees)
        return log_space.viterbi(allowed[..., None].astype(float), agrees, bounds)[0]

    likeliest = rank_renamings(_count_moves(clusters, n_states), allowed)[:_ORDERS_TRIED]
    # One-way topologies make too few moves to count, but their states come one after another.
    sizes = np.bincount(clusters, minlength=n_states) + 1
    by_date = (np.bincount(clusters, np.arange(len(clusters)), n_states) / sizes).argsort().argsort()
    return max([*likeliest, by_date], key=days_followed)[clusters]


def _moves(states: Ints, n_states: int, strategy: str, rng: np.random.Generator) -> Floats:
    """(K, K): a transition matrix, up to the scale of each row."""
    if strategy == "data_frequencies":
        return _count_moves(states, n_states) + 1.0
    if strategy == "random":
        return rng.dirichlet(np.ones(n_states), n_states)
    stay = _STAY if strategy == "kmeans" else 0.0
    return np.full((n_states, n_states), (1 - stay) / n_states) + np.diag([stay] * n_states)


@kernel
def moving_average(series: Floats, window: int) -> Floats:
    """Centred moving averages. They span the training data only, so they give a fit no look ahead."""
    n_series, n_days = series.shape
    averages, sums = np.empty((n_series, n_days)), np.empty(n_days + 1)
    sums[0] = 0.0
    for d in range(n_series):
        for t in range(n_days):
            sums[t + 1] = sums[t] + series[d, t]
        for t in range(n_days):
            first, end = max(t - window // 2, 0), min(t + window // 2 + 1, n_days)
            averages[d, t] = (sums[end] - sums[first]) / (end - first)
    return averages


@kernel
def _nearest(points: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """For points (F, n) and centres (K, F): each point's nearest centre, and its squared distance."""
    n_features, n_points = points.shape
    labels, least, distance = np.empty(n_points, np.int64), np.empty(n_points), np.empty(n_points)
    for k in range(len(centres)):
        for n in range(n_points):
            distance[n] = 0.0
        for d in range(n_features):
            centre = centres[k, d]
            for n in range(n_points):
                distance[n] += (points[d, n] - centre) * (points[d, n] - centre)
        for n in range(n_points):
            closer = (k == 0) | (distance[n] < least[n])
            labels[n] = k if closer else labels[n]
            least[n] = distance[n] if closer else least[n]
    return labels, least


@kernel
def _kmeans(points: Floats, draws: Floats, rounds: int) -> Floats:
    """Centres (K, F), seeded by k-means++ from K uniform draws. scikit-learn's takes longer than a whole fit."""
    n_features, n_points = points.shape
    centres = np.empty((len(draws), n_features))
    for k in range(len(draws)):
        chosen = 0
        if k > 0:
            distances = _nearest(points, centres[:k])[1]
            for n in range(1, n_points):
                distances[n] += distances[n - 1]
            while distances[chosen] < draws[k] * distances[-1]:
                chosen += 1
        for d in range(n_features):
            centres[k, d] = points[d, chosen]
    for _ in range(rounds):
        labels = _nearest(points, centres)[0]
        for k in range(len(draws)):
            for d in range(n_features):
                count, total = 0, 0.0
                for n in range(n_points):
                    count += labels[n] == k
                    total += (labels[n] == k) * points[d, n]
                if count:
                    centres[k, d] = total / count
    return centres
