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


@njit(cache=True, nogil=True)
def grow(X: Floats, y: Floats, rows: Ints, leaf_size: int, max_depth: int, draws: Floats) -> Floats:
    """Grow a tree on `rows` of X, which may repeat and are reordered in place.

    With no `draws`, a node splits the factor most correlated with y. Otherwise it splits a random one, and
    `draws` holds a uniform number for each of `rows`. Returns the (nodes, 4) tree, each left branch first.
    """
    tree = np.empty((2 * len(rows), 4))
    values, moments = np.empty(len(rows)), np.empty((4, X.shape[1]))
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
            split_value, n_left = _split(X, factor, here, values)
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


@njit(cache=True, nogil=True)
def _mean(y: Floats, rows: Ints) -> tuple[float, bool]:
    """The mean of y over `rows`, and whether y varies there."""
    origin, total, varies = y[rows[0]], 0.0, False
    for row in rows:
        total += y[row] - origin
        varies |= y[row] != origin
    return origin + total / len(rows), varies


@njit(cache=True, nogil=True)
def _most_correlated_factor(X: Floats, y: Floats, rows: Ints, y_mean: float, moments: Floats) -> int:
    # Measured from the node's first row, one pass loses no digits and a constant factor sums to exactly 0.
    origin, sums, squares, products = moments[0], moments[1], moments[2], moments[3]
    for factor in range(X.shape[1]):
        origin[factor] = X[rows[0], factor]
        sums[factor] = squares[factor] = products[factor] = 0.0
    for row in rows:
        y_offset = y[row] - y_mean
        for factor in range(X.shape[1]):
            offset = X[row, factor] - origin[factor]
            sums[factor] += offset
            squares[factor] += offset * offset
            products[factor] += offset * y_offset
    best, most_explained = LEAF, -1.0
    for factor in range(X.shape[1]):
        spread = squares[factor] - sums[factor] * sums[factor] / len(rows)
        if spread > 0:
            explained = products[factor] / spread * products[factor]
            if explained > most_explained * _CLEARLY_MORE:
                best, most_explained = factor, explained
    return best


@njit(cache=True, nogil=True)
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


@njit(cache=True, nogil=True)
def _split(X: Floats, factor: int, rows: Ints, values: Floats) -> tuple[float, int]:
    """Bring the `rows` at or under the factor's median to the front. Returns that value and their number."""
    n = len(rows)
    for i in range(n):
        values[i] = X[rows[i], factor]
    under, over = _select(values, rows, (n - 1) // 2)
    median = values[under]
    if over == n:
        # The median is also the largest value, and would leave nothing on the right.
        below = values[0]
        for i in range(under):
            below = max(below, values[i])
        return below, under
    if 2 * over == n:
        above = values[over]
        for i in range(over, n):
            above = min(above, values[i])
        if (median + above) / 2 < above:
            median = (median + above) / 2
    return median, over


@njit(cache=True, nogil=True)
def _select(values: Floats, rows: Ints, rank: int) -> tuple[int, int]:
    """Reorder `values` and `rows` alike, so that the value of this rank and its equals stand between the
    smaller and the larger ones. Returns where they start and end.
    """
    first, end, scatter = 0, len(rows), 0.0
    while True:
        # Pivots from fixed places take quadratic time on a trend. Golden-ratio steps fall into no pattern.
        scatter += _GOLDEN_RATIO
        scatter -= int(scatter)
        third = (end - first) // 3
        place = first + int(scatter * (end - first - 2 * third))
        a, b, c = values[place], values[place + third], values[place + 2 * third]
        pivot = max(min(a, b), min(max(a, b), c))
        under = _partition(values, rows, first, end, pivot, False)
        if rank < under:
            end = under
            continue
        over = _partition(values, rows, under, end, pivot, True)
        if rank < over:
            return under, over
        first = over


@njit(cache=True, nogil=True, inline="always")
def _partition(values: Floats, rows: Ints, first: int, end: int, pivot: float, or_equal: bool) -> int:
    # Always swapping is faster than a branch that the processor can only guess.
    front = first
    for i in range(first, end):
        value, row = values[i], rows[i]
        values[i], rows[i] = values[front], rows[front]
        values[front], rows[front] = value, row
        front += (value <= pivot) if or_equal else (value < pivot)
    return front
