"""Scores of yes-or-no calls."""

import numpy as np
from numpy.typing import ArrayLike

from models.scores.samples import Samples, Scores, aligned, ratio


def classification_scores(actual: ArrayLike, predicted: ArrayLike, samples: Samples | None = None) -> Scores:
    """Accuracy, precision, recall, F1 and the confusion matrix of (N,) booleans.

    As in scikit-learn, a precision, recall or F1 with nothing to divide by is 0.
    """
    samples, (actual, predicted) = aligned(samples, actual=actual, predicted=predicted)
    for name, values in (("actual", actual), ("predicted", predicted)):
        if ((values != 0) & (values != 1)).any():
            raise ValueError(f"{name} must hold only booleans, or 0 and 1")
    positives, called, hits = samples.sum(actual), samples.sum(predicted), samples.sum(actual * predicted)
    true_negatives = samples.sizes - positives - called + hits
    return samples.scores(
        accuracy=(hits + true_negatives) / samples.sizes,
        precision=np.nan_to_num(ratio(hits, called)),
        recall=np.nan_to_num(ratio(hits, positives)),
        f1=np.nan_to_num(ratio(2 * hits, called + positives)),
        true_positives=hits,
        false_positives=called - hits,
        false_negatives=positives - hits,
        true_negatives=true_negatives,
    )
