import numpy as np
import pytest
from sklearn import metrics

from models.scores import classification_scores


@pytest.mark.parametrize("called", [0, 0.4, 1])
def test_classification_scores_agree_with_scikit_learn(called):
    rng = np.random.default_rng(0)
    actual, predicted = rng.random(200) < 0.6, rng.random(200) < called
    scores = classification_scores(actual, predicted)
    expected = metrics.precision_recall_fscore_support(actual, predicted, average="binary", zero_division=0)
    assert [scores[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(actual, predicted))
    assert metrics.confusion_matrix(actual, predicted).tolist() == [
        [scores["true_negatives"], scores["false_positives"]],
        [scores["false_negatives"], scores["true_positives"]],
    ]


def test_probabilities_are_not_taken_for_calls():
    with pytest.raises(ValueError, match="predicted must hold only booleans"):
        classification_scores([0, 1], [0.2, 0.9])
