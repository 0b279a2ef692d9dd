"""Scores of forecasts and regimes, on arrays."""

from models.scores.point import point_scores
from models.scores.samples import Samples

__all__ = ["Samples", "point_scores"]
