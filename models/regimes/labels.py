"""Steadying the day's label."""

import numpy as np
from numba import njit

from models.arrays import Floats, Ints


@njit(cache=True, nogil=True)
def steady_labels(probabilities: Floats, confidence: float) -> Ints:
    """Label (T, R) filtered `probabilities`, keeping a label until it is wrong with this `confidence`.

    The most probable regime then takes over. At a confidence of 0 that is every day's label.
    """
    labels = np.empty(len(probabilities), np.int64)
    label = 0
    for day in range(len(probabilities)):
        if 1 - probabilities[day, label] >= confidence:
            for regime in range(probabilities.shape[1]):
                if probabilities[day, regime] > probabilities[day, label]:
                    label = regime
        labels[day] = label
    return labels
