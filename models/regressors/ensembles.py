"""scikit-learn's tree ensembles. Daily returns are nearly all noise, so the defaults are small and blunt."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from models.regressors.window_model import WindowModel

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

Trees = Annotated[int, Field(ge=1, description="How many trees are grown.")]
LeafRows = Annotated[int, Field(ge=1, description="The fewest training rows in a leaf.")]
Depth = Annotated[int | None, Field(ge=1, description="The most splits between the root and a leaf.")]
FeatureShare = Annotated[float, Field(gt=0, le=1, description="The share of features that a split tries.")]
RowShare = Annotated[float, Field(gt=0, le=1, description="The share of rows that is drawn for each tree.")]


class _Ensemble(WindowModel):
    def _arguments(self) -> dict[str, Any]:
        """The settings that a subclass adds, which carry scikit-learn's own names."""
        return self.model_dump(exclude=set(WindowModel.model_fields) - {"random_state"})


class RandomForest(_Ensemble):
    """scikit-learn's random forest on windows of bars."""

    n_estimators: Trees = 25
    min_samples_leaf: LeafRows = 40
    max_depth: Depth = None
    max_features: FeatureShare = 0.2
    max_samples: RowShare = 0.3

    def estimator(self) -> BaseEstimator:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor(**self._arguments())
