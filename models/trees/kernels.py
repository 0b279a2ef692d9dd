"""Growing and reading a tree that is one array.

A row is a node: its factor, its split value, and how many rows further down its left and right children are.
A leaf has the factor `LEAF`, its prediction as the split value, and 0 for both children.
"""

import numpy as np
from numba import njit

from models.arrays import Floats, Ints

FACTOR, SPLIT_VALUE, LEFT, RIGHT = range(4)
LEAF = -1
# In a node of two rows every factor correlates perfectly. The first wins, not the luckiest rounding error.
_CLEARLY_MORE = 1 + 1e-12
_GOLDEN_RATIO = 0.6180339887498949
# Only `grow` calls these, and leaving out their wrappers for Python shortens the first compilation.
_inner = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)


@njit(cache=True, nogil=True)
def grow(X: Floats, y: Floats, rows: Ints, leaf_size: int, max_depth: int, draws: Floats) -> Floats:
    """Grow a tree on `rows` of X, which may repeat and are reordered in place.

    With no `draws`, a node splits the factor most correlated with y. Otherwise it splits a random one, and
    `draws` holds a uniform number for each of `rows`. Returns the (nodes, 4) tree, each left branch first.
    """
    tree = np.empty((2 * len(rows), 4))
    scratch, moments = np.empty(2 * len(rows)), np.empty((4, X.shape[1]))
    factors = np.arange(X.shape[1])
    # A branch is a stretch of `rows`, its depth, and the node whose right child it is.
    branches = [(0, len(rows), 0, -1)]
    nodes = splits = 0
    while branches:
        first, end, depth, parent = branches.pop()
        here = rows[first:end]
        if parent >= 0:
            tree[parent, RIGHT] = nodes - parent
        mean, varies = _mean(y, here)
        factor = LEAF
        if varies and len(here) > leaf_size and depth < max_depth:
            if len(draws):
                factor = _random_factor(X, here, factors, draws[splits])
            else:
                factor = _most_correlated_factor(X, y, here, mean, moments)
        tree[nodes, FACTOR] = factor
        if factor == LEAF:
            tree[nodes, SPLIT_VALUE], tree[nodes, LEFT], tree[nodes, RIGHT] = mean, 0, 0
        else:
            split_value, n_left = _split(X, factor, here, scratch)
            tree[nodes, SPLIT_VALUE], tree[nodes, LEFT] = split_value, 1
            branches.append((first + n_left, end, depth + 1, nodes))
            branches.append((first, first + n_left, depth + 1, -1))
            splits += 1
        nodes += 1
    return tree[:nodes]


@njit(cache=True, nogil=True)
def add_predictions(tree: Floats, X: Floats, totals: Floats) -> None:
    """Add the value of the leaf that each row of X reaches to its place in `totals`."""
    for row in range(len(X)):
        node = 0
        while tree[node, FACTOR] != LEAF:
            goes_left = X[row, int(tree[node, FACTOR])] <= tree[node, SPLIT_VALUE]
            node += int(tree[node, LEFT if goes_left else RIGHT])
        totals[row] += tree[node, SPLIT_VALUE]


@_inner
def _mean(y: Floats, rows: Ints) -> tuple[float, bool]:
    """The mean of y over `rows`, and whether y varies there."""
    origin, total, varies = y[rows[0]], 0.0, False
    for row in rows:
        total += y[row] - origin
        varies |= y[row] != origin
    return origin + total / len(rows), varies


@_inner
def _most_correlated_factor(X: Floats, y: Floats, rows: Ints, y_mean: float, moments: Floats) -> int:
    # Measured from the node's first row, one pass loses no digits and a constant factor sums to exactly 0.
    origin, sums, squares, products = moments[0], moments[1], moments[2], moments[3]
    for factor in range(X.shape[1]):
        origin[factor] = X[rows[0], factor]
        sums[factor] = squares[factor] = products[factor] = 0.0
    # Four rows at a time, because reading and writing the sums is the slow part. Past the end, the first row
    # stands in, and adds nothing.
    for at in range(0, len(rows), 4):
        i = rows[at]
        j = rows[at + 1 if at + 1 < len(rows) else 0]
        k = rows[at + 2 if at + 2 < len(rows) else 0]
        m = rows[at + 3 if at + 3 < len(rows) else 0]
        y_i, y_j, y_k, y_m = y[i] - y_mean, y[j] - y_mean, y[k] - y_mean, y[m] - y_mean
        for factor in range(X.shape[1]):
            a, b = X[i, factor] - origin[factor], X[j, factor] - origin[factor]
            c, d = X[k, factor] - origin[factor], X[m, factor] - origin[factor]
            sums[factor] += (a + b) + (c + d)
            squares[factor] += (a * a + b * b) + (c * c + d * d)
            products[factor] += (a * y_i + b * y_j) + (c * y_k + d * y_m)
    best, most_explained = LEAF, -1.0
    for factor in range(X.shape[1]):
        spread = squares[factor] - sums[factor] * sums[factor] / len(rows)
        if spread > 0:
            explained = products[factor] / spread * products[factor]
            if explained > most_explained * _CLEARLY_MORE:
                best, most_explained = factor, explained
    return best


@_inner
def _random_factor(X: Floats, rows: Ints, factors: Ints, draw: float) -> int:
    """Shuffle `factors` until one varies over `rows`. What is left of the draw picks the next."""
    for untried in range(len(factors), 0, -1):
        pick = int(draw * untried)
        draw = draw * untried - pick
        factor = factors[pick]
        factors[pick], factors[untried - 1] = factors[untried - 1], factor
        for row in rows:
            if X[row, factor] != X[rows[0], factor]:
                return factor
    return LEAF


@_inner
def _split(X: Floats, factor: int, rows: Ints, scratch: Floats) -> tuple[float, int]:
    """Bring the `rows` at or under the factor's median to the front. Returns that value and their number.

    `scratch` has room for twice as many numbers as there are rows.
    """
    n = len(rows)
    values, candidates = scratch[:n], scratch[n : 2 * n]
    for i in range(n):
        values[i] = candidates[i] = X[rows[i], factor]
    split = _select(candidates, (n - 1) // 2)
    _, n_left = _counts(values, split)
    if n_left == n:
        # The median is also the largest value, and would leave nothing on the right.
        median, split = split, -np.inf
        for value in values:
            split = max(split, value if value < median else -np.inf)
    elif 2 * n_left == n:
        above = np.inf
        for value in values:
            above = min(above, value if value > split else np.inf)
        if (split + above) / 2 < above:
            split = (split + above) / 2
    # Always swapping is faster than a branch that the processor can only guess.
    front = 0
    for i in range(n):
        rows[i], rows[front] = rows[front], rows[i]
        front += values[i] <= split
    return split, front


@_inner
def _select(values: Floats, rank: int) -> float:
    """The value that has this rank. `values` are overwritten."""
    scatter = 0.0
    while True:
        # Pivots from fixed places take quadratic time on a trend. Golden-ratio steps fall into no pattern.
        scatter += _GOLDEN_RATIO
        scatter -= int(scatter)
        third = len(values) // 3
        place = int(scatter * (len(values) - 2 * third))
        a, b, c = values[place], values[place + third], values[place + 2 * third]
        pivot = max(min(a, b), min(max(a, b), c))
        under, at_most = _counts(values, pivot)
        if under <= rank < at_most:
            return pivot
        side, kept = (-1.0 if rank < under else 1.0), 0
        for i in range(len(values)):
            value = values[kept] = values[i]
            kept += side * value > side * pivot
        values, rank = values[:kept], rank if rank < under else rank - at_most


@_inner
def _counts(values: Floats, limit: float) -> tuple[int, int]:
    """How many `values` are under the limit, and how many are at or under it."""
    under = at_most = 0
    for i in range(len(values)):
        under += values[i] < limit
        at_most += values[i] <= limit
    return under, at_most
