"""What the regressors share: a window of bars in, the return over the horizon out."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field, StringConstraints

from models.arrays import Floats
from models.bars import Bars
from models.protocol import Fit, Forecasts, Model, Refit, Rows, UnsuitableData
from models.regressors.windows import ZScores, window_features
from models.unusual.extremes import tamed

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

Symbol = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, min_length=1)]
Trees = Annotated[int, Field(ge=1, description="How many trees are grown.")]
Depth = Annotated[int | None, Field(ge=1, description="The most splits between the root and a leaf.")]


class WindowModel(Model):
    """A scikit-learn estimator that learns from z-scored windows of bars."""

    version = 2

    train_years: float | None = Field(5, ge=1, description=Model.model_fields["train_years"].description)
    refit: Refit = Field("yearly", description=Model.model_fields["refit"].description)
    window: int = Field(7, ge=1, le=126, description="Days of bars in a row of features.")
    horizon: int = Field(1, ge=1, le=63, description="Trading days from the window's end to the target.")
    levels: bool = Field(
        False, description="Learn from price levels, rather than from prices relative to the last close."
    )
    symbols: tuple[Symbol, ...] = Field(
        (), description="Other symbols whose returns, or series whose values, are features too."
    )
    random_state: int = Field(0, ge=0, lt=2**32, description="The seed of the estimator's random draws.")

    @abstractmethod
    def estimator(self) -> BaseEstimator:
        """Make an unfitted estimator with these settings.

        Returns
        -------
        sklearn.base.BaseEstimator
        """

    def other_symbols(self) -> tuple[str, ...]:
        return self.symbols

    def features(self, bars: Bars) -> Floats:
        """What the estimator learns from, before z-scoring.

        Parameters
        ----------
        bars
            With the model's `symbols` among their `others`.

        Returns
        -------
        ndarray
            One row for each of ``bars[window - 1:]``.
        """
        if missing := [symbol for symbol in self.symbols if symbol not in bars.others]:
            raise UnsuitableData(f"there are no prices for {', '.join(missing)}")
        return window_features(bars, self.window, self.levels, self.symbols)

    def fit(self, bars: Bars) -> WindowFit:
        from sklearn import config_context

        if len(bars) <= self.window + self.horizon:
            raise UnsuitableData(f"{len(bars)} bars are too few for this window and horizon")
        bars = tamed(bars)
        features = self.features(bars)[: -self.horizon]
        closes = bars.close[self.window - 1 :, None]
        later = closes[self.horizon :]
        targets = later if self.levels else np.log(later / closes[: -self.horizon])
        feature_scores, target_scores = ZScores.fit(features), ZScores.fit(targets)
        X, y = feature_scores.score(features), target_scores.score(targets)
        if not X.size or not y.size:
            raise UnsuitableData("nothing changes from one window to the next")
        # The settings were checked when they were loaded, and scores are finite.
        with config_context(skip_parameter_validation=True, assume_finite=True):
            return WindowFit(self, self.estimator().fit(X, y[:, 0]), feature_scores, target_scores)


@dataclass(frozen=True)
class WindowFit(Fit):
    """A fitted estimator, and the z-scores of its training rows."""

    model: WindowModel
    estimator: BaseEstimator
    feature_scores: ZScores
    target_scores: ZScores

    def predict(self, bars: Bars, start: int) -> Rows:
        if start < self.model.window:
            raise ValueError(f"start must be at least {self.model.window}, to leave a window before it")
        bars = tamed(bars)
        # One bar more than the first window, for the other symbols' first return.
        features = self.model.features(bars[start - self.model.window :])[1:]
        scores = self.estimator.predict(self.feature_scores.score(features))
        expected = self.target_scores.mean + self.target_scores.spread * scores
        if self.model.levels:
            # Boosting can overshoot, and a price below zero has no log return.
            closes = bars.close[start:]
            expected = np.log(np.maximum(expected, closes / 100) / closes)
        return Rows(forecasts=[Forecasts(self.model.horizon, expected)])
