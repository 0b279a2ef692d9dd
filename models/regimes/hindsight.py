"""The path of regimes in hindsight."""

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.regimes.jump_model import FittedJumpModel

# A switch must put this much of a spell in the right regime: of the mean causal spell in the briefest regime.
_SHARE_OF_SPELL, _LEAST_PENALTY = 0.3, 2.0
_GROWTH = 1.5
# Shorter stretches have too few switches to compare.
_COMPARED_DAYS = 750


def clear_path(smoothed: Floats, volatile: Bools, causal: Ints) -> Ints:
    """The path that is expected to have the most days right, less a penalty for each switch.

    Viterbi's path will not do: it flickers with hidden states that do, and never leaves a regime for weak evidence.
    The penalty rises until the path has no more switches than the `causal` labels, counting back from the last day.

    Parameters
    ----------
    smoothed : (T, R)
        Each regime's probability, given all days.
    volatile : (T,)
        Days that must be in the last regime, as they are in `causal`.
    """
    spells = np.bincount(np.append(causal[0], causal[1:][causal[1:] != causal[:-1]]))
    briefest = np.min(np.bincount(causal)[spells > 0] / spells[spells > 0])
    allowed, penalty = _switches_since(causal), max(_SHARE_OF_SPELL * briefest, _LEAST_PENALTY)
    while penalty < len(smoothed):
        # The nearest corner is the most probable regime, so this is a jump model's best path.
        corners = FittedJumpModel(np.eye(smoothed.shape[1]), penalty, loss=0, converged=True)
        path = corners.decode(smoothed, volatile)
        if (_switches_since(path) <= allowed).all():
            return path
        penalty *= _GROWTH
    return causal


def _switches_since(path: Ints) -> Ints:
    return np.cumsum((path[1:] != path[:-1])[::-1])[min(_COMPARED_DAYS, len(path) - 2) :]
