"""scikit-learn's tree ensembles. Daily returns are nearly all noise, so the defaults are small and blunt."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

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


class RandomForest(_Ensemble):
    """scikit-learn's random forest on windows of bars."""

    n_estimators: Trees = 20
    min_samples_leaf: LeafRows = 60
    max_depth: Depth = None
    max_features: FeatureShare = 0.1
    max_samples: RowShare = 0.3

    def estimator(self) -> BaseEstimator:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor(**self._arguments())


class ExtraTrees(_Ensemble):
    """scikit-learn's extra trees on windows of bars."""

    n_estimators: Trees = 20
    min_samples_leaf: LeafRows = 40
    max_depth: Depth = None
    max_features: FeatureShare = 0.2

    def estimator(self) -> BaseEstimator:
        from sklearn.ensemble import ExtraTreesRegressor

        return ExtraTreesRegressor(**self._arguments())


class GradientBoosting(_Ensemble):
    """scikit-learn's gradient boosting on windows of bars."""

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
