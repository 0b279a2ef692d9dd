import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor

from models.regressors.ensembles import ExtraTrees, GradientBoosting, RandomForest

PLAIN = {
    RandomForest: RandomForestRegressor,
    ExtraTrees: ExtraTreesRegressor,
    GradientBoosting: GradientBoostingRegressor,
}
X, UNSEEN = np.random.default_rng(0).normal(size=(2, 500, 12)).round(1)
Y = X[:, 0] * X[:, 1] + np.random.default_rng(1).normal(size=500)


def both(model, rows=X, weights=None, **settings):
    ours = model().estimator().set_params(**{"n_estimators": 6, "min_samples_leaf": 10, **settings})
    theirs = PLAIN[model](**ours.get_params()).fit(rows, Y, weights)
    with config_context(skip_parameter_validation=True):
        return ours.fit(rows, Y, weights), theirs


@pytest.mark.parametrize(
    "settings",
    [{}, {"random_state": 2**32 - 1, "max_features": 1.0, "max_depth": None}, {"max_leaf_nodes": 3}],
)
@pytest.mark.parametrize("model", PLAIN)
def test_an_ensemble_is_the_one_that_scikit_learn_fits(model, settings):
    ours, theirs = both(model, **settings)
    assert_allclose(ours.predict(UNSEEN), theirs.predict(UNSEEN), atol=1e-15)
    assert_allclose(PLAIN[model].predict(pickle.loads(pickle.dumps(ours)), UNSEEN), theirs.predict(UNSEEN))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    assert vars(ours).keys() == vars(theirs).keys()


@pytest.mark.parametrize("model", PLAIN)
def test_the_models_settings_take_the_short_way(model, monkeypatch):
    for method in ("fit", "predict"):
        monkeypatch.setattr(PLAIN[model], method, None)
    with config_context(skip_parameter_validation=True):
        assert model().estimator().fit(X, Y).predict(UNSEEN).shape == (500,)


def test_a_forest_knows_the_rows_that_each_tree_drew():
    ours, theirs = both(RandomForest)
    assert_array_equal(ours.estimators_samples_, theirs.estimators_samples_)


def test_boosting_keeps_its_scores():
    ours, theirs = both(GradientBoosting)
    for name in ("train_score_", "oob_scores_", "oob_score_", "oob_improvement_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name))


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (RandomForest, {"max_samples": 100}),
        (RandomForest, {"weights": np.arange(500.0)}),
        (ExtraTrees, {"bootstrap": True}),
        (ExtraTrees, {"rows": np.where(X > 2, np.nan, X)}),
        (GradientBoosting, {"subsample": 1.0}),
        (GradientBoosting, {"loss": "huber"}),
        (GradientBoosting, {"init": "zero"}),
    ],
)
def test_other_options_work_as_in_scikit_learn(model, settings):
    ours, theirs = both(model, **settings)
    assert_array_equal(ours.predict(UNSEEN), theirs.predict(UNSEEN))


@pytest.mark.parametrize("model", PLAIN)
def test_bad_input_is_refused_as_by_scikit_learn(model):
    with pytest.raises(ValueError, match="n_estimators"):
        model().estimator().set_params(n_estimators=0).fit(X, Y)
    with pytest.raises(ValueError, match="11 features"):
        both(model)[0].predict(UNSEEN[:, 1:])
    named = pd.DataFrame(X).add_prefix("x")
    with pytest.raises(ValueError, match="feature names"):
        both(model, named)[0].predict(named.iloc[:, ::-1])
