"""scikit-learn's ensembles, with less work between one tree and the next.

On trees as small as ours, most of an ensemble's time goes on cloning estimators, making random generators and
checking the same arrays again. These subclasses hand scikit-learn's trees the same rows and random numbers
directly, so the fitted ensemble is the same. Any input or option that they do not cover goes to the parent.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.ensemble._gradient_boosting import _random_sample_mask
from sklearn.tree import DecisionTreeRegressor

from models.arrays import Floats
from models.trees.estimators import is_clean

_BOOSTED_TREE_SETTINGS = (
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
    "max_features",
    "max_leaf_nodes",
    "ccp_alpha",
)


class _LeanForest(BaseEstimator):
    """Stands before either of scikit-learn's forests."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not (_is_first_fit_on_checked_rows(self, X, y, sample_weight) and self._covers_settings()):
            return super().fit(X, y, sample_weight)
        X, rows = np.asfortranarray(X, np.float32), len(X)
        self.estimator_, self.n_features_in_, self.n_outputs_ = self.estimator, X.shape[1], 1
        # `estimators_samples_` reads these three.
        self._n_samples, self._sample_weight = rows, None
        self._n_samples_bootstrap = max(int(self.max_samples * rows), 1) if self.bootstrap else None

        settings = {name: getattr(self, name) for name in self.estimator_params}
        # Seeding one generator again is far faster than making one for each tree.
        generator = settings["random_state"] = np.random.RandomState(self.random_state)
        self.estimators_ = []
        for seed in generator.randint(np.iinfo(np.int32).max, size=int(self.n_estimators)).tolist():
            weights = None
            if self.bootstrap:
                generator.seed(seed)
                drawn = generator.randint(0, rows, self._n_samples_bootstrap)
                weights = np.bincount(drawn, minlength=rows).astype(float)
            generator.seed(seed)
            tree = type(self.estimator)(**settings).fit(X, y, weights, check_input=False)
            tree.random_state = seed
            self.estimators_.append(tree)
        return self

    def predict(self, X: Any) -> Floats:
        if not (_is_fitted_on_such_rows(self, X) and self.n_outputs_ == 1):
            return super().predict(X)
        return sum(_predictions(self.estimators_, X), np.zeros(len(X))) / len(self.estimators_)

    def _covers_settings(self) -> bool:
        return (
            (isinstance(self.max_samples, float) if self.bootstrap else self.max_samples is None)
            and isinstance(self.random_state, int)
            and self.criterion == "squared_error"
            and not (self.oob_score or self.n_jobs)
        )


class LeanRandomForestRegressor(_LeanForest, RandomForestRegressor):
    """scikit-learn's `RandomForestRegressor`, with less overhead."""


class LeanExtraTreesRegressor(_LeanForest, ExtraTreesRegressor):
    """scikit-learn's `ExtraTreesRegressor`, with less overhead."""


class LeanGradientBoostingRegressor(GradientBoostingRegressor):
    """scikit-learn's `GradientBoostingRegressor`, with less overhead."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, monitor: Any = None) -> Self:
        if (
            not (_is_first_fit_on_checked_rows(self, X, y, sample_weight) and self._covers_settings())
            or monitor
        ):
            return super().fit(X, y, sample_weight, monitor)
        X, rows, stages = np.ascontiguousarray(X, np.float32), len(X), self.n_estimators
        self.n_features_in_, self.n_trees_per_iteration_, self.n_estimators_ = X.shape[1], 1, stages
        self._set_max_features()
        self._loss, self._rng = self._get_loss(None), np.random.RandomState(self.random_state)
        self._init_state()
        predicted = np.full(rows, self.init_.fit(X, y).constant_.item())

        settings = {name: getattr(self, name) for name in _BOOSTED_TREE_SETTINGS}
        errors, drawn = np.empty((stages + 1, rows)), np.empty((stages, rows), bool)
        errors[0] = y - predicted
        for stage in range(stages):
            drawn[stage] = _random_sample_mask(rows, max(int(self.subsample * rows), 1), self._rng)
            # Passing only the drawn rows grows the tree that weights of 0 and 1 would, and weights are checked.
            kept = np.flatnonzero(drawn[stage])
            tree = self.estimators_[stage, 0] = DecisionTreeRegressor(**settings, random_state=self._rng)
            tree.fit(X.take(kept, axis=0), errors[stage].take(kept), check_input=False)
            predicted += self.learning_rate * tree.tree_.predict(X)[:, 0]
            errors[stage + 1] = y - predicted

        squares, left_out = errors**2, ~drawn
        self.train_score_ = (squares[1:] * drawn).sum(axis=1) / len(kept)
        self.oob_scores_ = (squares[1:] * left_out).sum(axis=1) / (rows - len(kept))
        self.oob_improvement_ = -np.diff(self.oob_scores_, prepend=squares[0, left_out[0]].mean())
        self.oob_score_ = self.oob_scores_[-1]
        return self

    def predict(self, X: Any) -> Floats:
        if not (_is_fitted_on_such_rows(self, X) and self._covers_settings()):
            return super().predict(X)
        corrections = (self.learning_rate * part for part in _predictions(self.estimators_[:, 0], X))
        return sum(corrections, np.full(len(X), self.init_.constant_.item()))

    def _covers_settings(self) -> bool:
        return (
            self.subsample < 1
            and isinstance(self.random_state, int)
            and self.loss == "squared_error"
            and self.init is None
            and self.n_iter_no_change is None
        )


def _is_first_fit_on_checked_rows(ensemble: BaseEstimator, X: Any, y: Any, sample_weight: Any) -> bool:
    """The caller vouches for the settings in scikit-learn's own way, with `skip_parameter_validation`."""
    return (
        get_config()["skip_parameter_validation"]
        and not hasattr(ensemble, "estimators_")
        and not ensemble.verbose
        and sample_weight is None
        and is_clean(X, ndim=2)
        and is_clean(y, ndim=1)
        and y.dtype == float
        and len(X) == len(y) > 1
    )


def _is_fitted_on_such_rows(ensemble: BaseEstimator, X: Any) -> bool:
    return (
        hasattr(ensemble, "estimators_")
        and not hasattr(ensemble, "feature_names_in_")
        and is_clean(X, ndim=2)
        and X.shape[1] == ensemble.n_features_in_
    )


def _predictions(trees: Iterable[DecisionTreeRegressor], X: Floats) -> Iterator[Floats]:
    single = X.astype(np.float32)
    return (tree.tree_.predict(single)[:, 0] for tree in trees)
