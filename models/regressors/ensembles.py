"""scikit-learn's tree ensembles. Daily returns are nearly all noise, so the defaults are small and blunt."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from models.arrays import Floats
from models.regressors.window_model import Depth, Trees, WindowModel

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

LeafRows = Annotated[int, Field(ge=1, description="The fewest training rows in a leaf.")]
FeatureShare = Annotated[float, Field(gt=0, le=1, description="The share of features that a split tries.")]
RowShare = Annotated[float, Field(gt=0, le=1, description="The share of rows that is drawn for each tree.")]


class _Ensemble(WindowModel):
    def _arguments(self) -> dict[str, Any]:
        """The settings that a subclass adds, which carry scikit-learn's own names."""
        return self.model_dump(exclude=set(WindowModel.model_fields) - {"random_state"})


class _Forest(_Ensemble):
    def _fitted(self, X: Floats, y: Floats) -> BaseEstimator:
        """scikit-learn clones a tree for each one that it grows, which on ours takes as long as the growing."""
        forest = self.estimator()
        settings = {name: getattr(forest, name) for name in forest.estimator_params}

        def new_tree(append: bool, random_state: np.random.RandomState) -> BaseEstimator:
            seed = random_state.randint(np.iinfo(np.int32).max)
            return type(forest.estimator)(**settings | {"random_state": seed})

        forest._make_estimator = new_tree
        forest.fit(X.astype(np.float32, order="F"), y)
        del forest._make_estimator
        return forest


class RandomForest(_Forest):
    """scikit-learn's random forest on windows of bars.

    It forecasts the expected return alone, as the mean of trees grown on resampled rows and random
    features.

    Parameters
    ----------
    window : int, default 7
        Days of bars in a row of features.
    horizon : int, default 1
        Trading days from the window's end to the target.
    levels : bool, default False
        Learn from price levels, rather than from prices relative to the last close.
    symbols : tuple of str, default ()
        Other symbols whose returns over the window are features too.
    random_state : int, default 0
        The seed of the estimator's random draws.
    n_estimators : int, default 20
        How many trees are grown.
    min_samples_leaf : int, default 60
        The fewest training rows in a leaf.
    max_depth : int or None, default None
        The most splits between the root and a leaf.
    max_features : float, default 0.1
        The share of features that a split tries.
    max_samples : float, default 0.3
        The share of rows that is drawn for each tree.
    train_years : float or None, default 5
        Years of bars that a fit learns from.
    refit : str, default "yearly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Bars, RandomForest
    >>> bars = Bars.from_frame(sp500.load())
    >>> forecast = RandomForest(horizon=5).fit(bars[:500]).predict(bars[:510], start=499).forecasts[0]
    >>> forecast.horizon, forecast.expected_return.shape
    (5, (11,))

    References
    ----------
    .. [1] Breiman, L. (2001). Random forests. Machine Learning 45(1).
    """

    n_estimators: Trees = 20
    min_samples_leaf: LeafRows = 60
    max_depth: Depth = None
    max_features: FeatureShare = 0.1
    max_samples: RowShare = 0.3

    def estimator(self) -> BaseEstimator:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor(**self._arguments())


class ExtraTrees(_Forest):
    """scikit-learn's extra trees on windows of bars.

    It forecasts the expected return alone, as the mean of trees that split at random thresholds.

    Parameters
    ----------
    window : int, default 7
        Days of bars in a row of features.
    horizon : int, default 1
        Trading days from the window's end to the target.
    levels : bool, default False
        Learn from price levels, rather than from prices relative to the last close.
    symbols : tuple of str, default ()
        Other symbols whose returns over the window are features too.
    random_state : int, default 0
        The seed of the estimator's random draws.
    n_estimators : int, default 20
        How many trees are grown.
    min_samples_leaf : int, default 40
        The fewest training rows in a leaf.
    max_depth : int or None, default None
        The most splits between the root and a leaf.
    max_features : float, default 0.2
        The share of features that a split tries.
    train_years : float or None, default 5
        Years of bars that a fit learns from.
    refit : str, default "yearly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Bars, ExtraTrees
    >>> bars = Bars.from_frame(sp500.load())
    >>> forecast = ExtraTrees(horizon=5).fit(bars[:500]).predict(bars[:510], start=499).forecasts[0]
    >>> forecast.horizon, forecast.expected_return.shape
    (5, (11,))

    References
    ----------
    .. [1] Geurts, P., Ernst, D. and Wehenkel, L. (2006). Extremely randomized trees. Machine Learning
       63(1).
    """

    n_estimators: Trees = 20
    min_samples_leaf: LeafRows = 40
    max_depth: Depth = None
    max_features: FeatureShare = 0.2

    def estimator(self) -> BaseEstimator:
        from sklearn.ensemble import ExtraTreesRegressor

        return ExtraTreesRegressor(**self._arguments())


class GradientBoosting(_Ensemble):
    """scikit-learn's gradient boosting on windows of bars.

    It forecasts the expected return alone, as a sum of small trees that each correct the ones before.

    Parameters
    ----------
    window : int, default 7
        Days of bars in a row of features.
    horizon : int, default 1
        Trading days from the window's end to the target.
    levels : bool, default False
        Learn from price levels, rather than from prices relative to the last close.
    symbols : tuple of str, default ()
        Other symbols whose returns over the window are features too.
    random_state : int, default 0
        The seed of the estimator's random draws.
    n_estimators : int, default 25
        How many trees are grown.
    min_samples_leaf : int, default 40
        The fewest training rows in a leaf.
    max_depth : int or None, default 2
        The most splits between the root and a leaf.
    max_features : float, default 0.1
        The share of features that a split tries.
    subsample : float, default 0.5
        The share of rows that is drawn for each tree.
    learning_rate : float, default 0.02
        The share of each tree's correction that is kept.
    train_years : float or None, default 5
        Years of bars that a fit learns from.
    refit : str, default "yearly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Bars, GradientBoosting
    >>> bars = Bars.from_frame(sp500.load())
    >>> forecast = GradientBoosting(horizon=5).fit(bars[:500]).predict(bars[:510], start=499).forecasts[0]
    >>> forecast.horizon, forecast.expected_return.shape
    (5, (11,))

    References
    ----------
    .. [1] Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. Annals of
       Statistics 29(5).
    """

    n_estimators: Trees = 25
    min_samples_leaf: LeafRows = 40
    max_depth: Depth = 2
    max_features: FeatureShare = 0.1
    subsample: RowShare = 0.5
    learning_rate: float = Field(
        0.02, gt=0, le=1, description="The share of each tree's correction that is kept."
    )

    def estimator(self) -> BaseEstimator:
        from sklearn.ensemble import GradientBoostingRegressor

        return GradientBoostingRegressor(**self._arguments())
