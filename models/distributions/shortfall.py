"""Value at risk and expected shortfall, from the lower tail of the log return."""

from dataclasses import replace
from functools import cache

import numpy as np

from models.arrays import Floats
from models.outputs import SHORTFALL_LEVEL, Forecasts

_nodes, _weights = np.polynomial.legendre.leggauss(8)
_nodes = (1 + _nodes) / 2
# The VaR's level, and those over which the shortfall is integrated. Cubing crowds them where the tail is steep.
TAIL_LEVELS = SHORTFALL_LEVEL * np.append(1, _nodes**3)
_TAIL_WEIGHTS = 1.5 * _nodes**2 * _weights
# From a normal to a tail that barely has a variance.
_DEGREES_OF_FREEDOM = 1 / np.linspace(1e-9, 0.49, 50)


def with_shortfall(forecasts: Forecasts, tail: Floats | None = None) -> Forecasts:
    """Add `var_975` and `es_975` to forecasts that have quantiles.

    `tail` (n, 9) holds the quantiles at `TAIL_LEVELS`. Without it, they are those of the Student t that passes
    through q01, q05 and q25, which is exact for a t or a normal.
    """
    assert forecasts.quantiles is not None
    q01, q05, q25 = forecasts.quantiles.T[:3]
    if tail is None:
        tail = q05[:, None] + (q01 - q05)[:, None] * _student_tail(
            (q05 - q01) / np.maximum(q25 - q05, 1e-300)
        )
    var = np.expm1(tail[:, 0].clip(q01, q05))
    shortfall = (np.expm1(tail[:, 1:]) * _TAIL_WEIGHTS).sum(axis=1)
    return replace(forecasts, var_975=var, es_975=shortfall.clip(-1, var))


def _student_tail(ratio: Floats) -> Floats:
    """(n, 9): the tails of `_student_tails`, interpolated at each of (n,) ratios."""
    ratios, tails = _student_tails()
    above = np.searchsorted(ratios[1:-1], ratio) + 1
    below = above - 1
    share = ((ratio - ratios[below]) / (ratios[above] - ratios[below])).clip(0, 1)[:, None]
    return (1 - share) * tails[below] + share * tails[above]


@cache
def _student_tails() -> tuple[Floats, Floats]:
    """For each t: its step from q05 to q01 over that from q25 to q05, and its tail in such steps beyond q05."""
    from scipy.special import stdtrit

    levels = np.append([0.01, 0.05, 0.25], TAIL_LEVELS)
    q01, q05, q25, *tail = stdtrit(_DEGREES_OF_FREEDOM, levels[:, None])
    return (q05 - q01) / (q25 - q05), ((np.array(tail) - q05) / (q01 - q05)).T
