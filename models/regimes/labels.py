"""Steadying the day's label.

A label is held by a number that stays within a fixed distance of its log-odds, and is lost when that is below 0.
Each fit works it out afresh, so two fits can disagree about a label that is barely held. The hold therefore also
creeps towards the side that is more probable, faster than refits move it, so that a label does not turn against its
probability.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from models.arrays import Dates, Floats, Ints
from models.features import quarters

# In log-odds a day. Fits move most on a quarter's first day, so it creeps further.
_CREEP, _CREEP_AT_QUARTER = 0.05, 0.6
# Log-odds from which the creep is at full speed.
_CLEAR = 1 / 3
_LEAST = 1e-12


class Steadied(NamedTuple):
    """T days' labels and holds, the regimes' log-odds (R, T), and how far a hold may lie from those."""

    labels: Ints
    holds: Floats
    odds: Floats
    slack: float


def steady_labels(probabilities: Floats, confidence: float, dates: Dates | None = None) -> Ints:
    """Label (T, R) filtered `probabilities`, keeping a label until it is wrong with this `confidence`.

    The bar falls while the label is more probably wrong than right. The most probable regime then takes over. At a
    confidence of 0 that is every day's label. Without `dates`, no day opens a quarter.
    """
    return steady(probabilities, confidence, dates).labels


def steady(probabilities: Floats, confidence: float, dates: Dates | None) -> Steadied:
    """`steady_labels`, with what holds them."""
    odds = leads(np.log(np.maximum(probabilities.T, _LEAST, order="C")))
    slack = float(np.log(max(confidence / (1 - confidence), 1)))
    # With no slack the hold is the log-odds, however it creeps.
    steps = np.full(len(probabilities), _CREEP) if dates is None or not slack else creeps(dates)
    labels, holds = held_labels(odds, slack, steps)
    return Steadied(labels, holds, odds, slack)


@njit(cache=True, nogil=True)
def leads(scores: Floats) -> Floats:
    """(R, T): by how much each regime's score is above the best of the others."""
    ahead = np.empty(scores.shape)
    for regime in range(len(scores)):
        for day in range(scores.shape[1]):
            ahead[regime, day] = np.inf
        for other in range(len(scores)):
            if other != regime:
                for day in range(scores.shape[1]):
                    ahead[regime, day] = min(ahead[regime, day], scores[regime, day] - scores[other, day])
    return ahead


def creeps(dates: Dates) -> Floats:
    """Each day's creep, for dates that rise along the last axis."""
    quarter = quarters(dates)
    steps = np.full(dates.shape, _CREEP)
    steps[..., 1:][quarter[..., 1:] > quarter[..., :-1]] = _CREEP_AT_QUARTER
    return steps


@njit(cache=True, nogil=True)
def next_hold(hold: float, odds: float, slack: float, creep: float) -> float:
    crept = hold + creep * min(max(odds * (1 / _CLEAR), -1.0), 1.0)
    return min(max(crept, odds - slack), odds + slack)


@njit(cache=True, nogil=True)
def held_labels(odds: Floats, slack: float, creeps: Floats) -> tuple[Ints, Floats]:
    """The label and its hold on each of the first n days, from their `creeps` and the regimes' log-odds (R, T)."""
    labels, holds = np.empty(len(creeps), np.int64), np.empty(len(creeps))
    label, hold = 0, slack
    for day in range(len(creeps)):
        hold = next_hold(hold, odds[label, day], slack, creeps[day])
        if hold < 0:
            label, hold = 0, -hold
            for regime in range(len(odds)):
                if odds[regime, day] > odds[label, day]:
                    label = regime
        labels[day], holds[day] = label, hold
    return labels, holds
