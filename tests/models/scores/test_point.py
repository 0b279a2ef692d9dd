import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn import metrics

from models.scores import Samples, point_scores
from tests.data import sample_prices


def test_point_scores_agree_with_scikit_learn():
    close = sample_prices(last=500).close.to_numpy()
    actual, predicted = close[1:], close[:-1]
    scores = point_scores(actual, predicted)
    assert scores["mse"] == pytest.approx(metrics.mean_squared_error(actual, predicted))
    assert scores["rmse"] == pytest.approx(metrics.root_mean_squared_error(actual, predicted))
    assert scores["mae"] == pytest.approx(metrics.mean_absolute_error(actual, predicted))
    assert scores["mape"] == pytest.approx(metrics.mean_absolute_percentage_error(actual, predicted))
    assert scores["r2"] == pytest.approx(metrics.r2_score(actual, predicted))
    assert scores["r"] == pytest.approx(pearsonr(actual, predicted).statistic)


def test_point_scores_by_hand():
    assert point_scores([0, 2, 4], [1, 1, 4]) == pytest.approx(
        {
            "mse": 2 / 3,
            "rmse": (2 / 3) ** 0.5,
            "mae": 2 / 3,
            "rse": 0.25,
            "rae": 0.5,
            "mape": 0.25,
            "r": 0.75**0.5,
            "r2": 0.75,
        }
    )


def test_a_constant_prediction_has_no_correlation_and_a_constant_outcome_no_relative_error():
    assert point_scores([1, 2, 4], [0.1] * 3)["r"] == 0
    scores = point_scores([0.1] * 3, [1, 2, 4])
    assert [name for name, value in scores.items() if np.isnan(value)] == ["rse", "rae", "r", "r2"]


def test_samples_are_scored_as_if_one_by_one():
    actual, predicted = np.random.default_rng(0).normal(size=(2, 30))
    together = point_scores(actual, predicted, Samples(np.array([0, 10, 30]), np.arange(30)))
    assert {name: both[1] for name, both in together.items()} == point_scores(actual[10:], predicted[10:])


@pytest.mark.parametrize(
    ("actual", "predicted", "message"),
    [
        ([1, 2], [1], "predicted must have shape"),
        ([], [], "actual is empty"),
        ([[1]], [1], "actual must have"),
    ],
)
def test_a_wrong_shape_is_named(actual, predicted, message):
    with pytest.raises(ValueError, match=message):
        point_scores(actual, predicted)
