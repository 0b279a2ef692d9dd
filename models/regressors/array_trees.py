"""The array trees of `models.trees`, on windows of bars."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from models.regressors.window_model import Depth, Trees, WindowModel

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class DecisionTree(WindowModel):
    """One array tree on windows of bars, split at medians."""

    split: Literal["correlation", "random"] = Field(
        "correlation", description="Split the feature most correlated with the target, or a random one."
    )
    leaf_size: int = Field(200, ge=1, description="A node with at most this many training rows is a leaf.")
    max_depth: Depth = None

    def estimator(self) -> BaseEstimator:
        from models.trees.estimators import CorrelationTreeRegressor, RandomTreeRegressor

        if self.split == "random":
            return RandomTreeRegressor(self.leaf_size, self.max_depth, self.random_state)
        return CorrelationTreeRegressor(self.leaf_size, self.max_depth)


class BaggedTrees(DecisionTree):
    """The mean of array trees that are each grown on a resample of the windows."""

    n_estimators: Trees = 50

    def estimator(self) -> BaseEstimator:
        from models.trees.estimators import BaggedTreesRegressor

        return BaggedTreesRegressor(super().estimator(), self.n_estimators, self.random_state)
