"""The chance that a label changes soon, read off the training days that stood where today does.

Labels change too seldom to learn from, but the scores behind them move every day. So each training day with a score
like today's lends its next moves, and the chance is the share of those that would cost today's label.
"""

import numpy as np

from models.arrays import Dates, Floats, Ints
from models.hmm.kernels import kernel, summing_kernel
from models.outputs import CHANGE_SESSIONS
from models.regimes.labels import Steadied, creeps, held_labels, next_hold

# The nearest days count, the more the nearer: this share of all, and in a short history at least this many.
_NEAREST_SHARE, _FEWEST = 0.3, 100
# At the same score, a day under another label came from elsewhere and tends to go back, so it counts for little.
_OTHER_LABEL = 0.01
# In days. How scores move drifts over the years.
_HALF_LIFE = 750
# Days added to each outcome, so that neither is called impossible.
_DOUBT = 0.02


def change_chances(margins: Floats, labels: Ints, training_days: int) -> Floats:
    """For each of the last n days, the chance that its label is lost within `CHANGE_SESSIONS`.

    Parameters
    ----------
    margins : (T, R)
        On each day, how far each regime would be from losing the label if it held it; lost below 0. Finite.
    labels : (n,)
        Of the last n days.
    training_days
        How many of the first days may be learnt from.
    """
    scores = np.ascontiguousarray(margins.T, float)
    earlier = held_labels(scores, 0.0, np.zeros(len(margins) - len(labels)))[0]
    no_hold, no_creep = np.zeros(len(labels)), np.zeros((len(labels), CHANGE_SESSIONS))
    return _chances(scores, np.append(earlier, labels), training_days, no_hold, 0.0, no_creep)


def steady_change_chances(steadied: Steadied, dates: Dates, training_days: int) -> Floats:
    """`change_chances` for steadied labels, on the last days, whose `dates` are given."""
    labels, holds, odds, slack = steadied
    sessions = np.busday_offset(dates[:, None], np.arange(CHANGE_SESSIONS + 1), roll="backward")
    return _chances(
        odds, labels, training_days, holds[len(holds) - len(dates) :], slack, creeps(sessions)[:, 1:]
    )


def _chances(
    scores: Floats, labels: Ints, training_days: int, holds: Floats, slack: float, creeps: Floats
) -> Floats:
    """`scores`, (R, T), and `labels` are of all T days, and `holds` and the next sessions' `creeps` of the last n."""
    chances, start = np.empty(len(holds)), len(labels) - len(holds)
    recency = np.exp2(np.arange(CHANGE_SESSIONS - min(training_days, len(labels)), 0) / _HALF_LIFE)
    for label in set(labels[start:].tolist()):
        days, own = labels[start:] == label, scores[label]
        weights = np.where(labels[: len(recency)] == label, recency, _OTHER_LABEL * recency)
        lent = _by_score(own, weights, own[: len(recency)].argsort())
        kept = _persistence(own[:training_days])
        chances[days] = _share_lost(lent, kept, own[start:][days], holds[days], slack, creeps[days])
    return chances


def _persistence(scores: Floats) -> float:
    """How much of a gap between two scores is left a session later."""
    deviations = scores - scores.mean()
    return float(deviations[1:] @ deviations[:-1] / (deviations @ deviations + 1e-12))


@kernel
def _by_score(scores: Floats, weights: Floats, order: Ints) -> Floats:
    """A column for each training day, in this `order`: its weight, its score, and the next sessions' scores."""
    lent = np.empty((2 + CHANGE_SESSIONS, len(order)))
    for at in range(len(order)):
        lent[0, at] = weights[order[at]]
        for ahead in range(CHANGE_SESSIONS + 1):
            lent[1 + ahead, at] = scores[order[at] + ahead]
    return lent


@summing_kernel
def _share_lost(
    lent: Floats, kept: float, now: Floats, holds: Floats, slack: float, creeps: Floats
) -> Floats:
    weights, rising, shares = lent[0], lent[1], np.empty(len(now))
    nearest = min(max(int(_NEAREST_SHARE * len(rising)), _FEWEST), len(rising))
    for day in range(len(now)):
        score, first, end = now[day], 0, nearest
        while end < len(rising) and score - rising[first] > rising[end] - score:
            first, end = first + 1, end + 1
        reach = max(score - rising[first], rising[end - 1] - score) + 1e-6 if nearest else 1.0
        # Days that tie with the farthest count too.
        while first > 0 and score - rising[first - 1] < reach:
            first -= 1
        while end < len(rising) and rising[end] - score < reach:
            end += 1

        lost, total = _DOUBT, 2 * _DOUBT
        # With unsigned indices and no early exit, this loop fills the SIMD lanes.
        for other in range(np.uint64(first), np.uint64(end)):
            gap, hold, least = score - rising[other], holds[day], np.inf
            weight = weights[other] * (1 - (gap / reach) * (gap / reach))
            for ahead in range(CHANGE_SESSIONS):
                gap *= kept
                hold = next_hold(hold, lent[2 + ahead, other] + gap, slack, creeps[day, ahead])
                least = min(least, hold)
            total += weight
            lost += weight if least < 0 else 0.0
        shares[day] = lost / total
    return shares
