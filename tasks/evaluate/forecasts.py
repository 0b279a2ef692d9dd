"""Scoring stored forecasts against what came."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from models.scores import point_scores
from tasks.evaluate.periods import Periods
from tasks.evaluate.record import Record

FORECASTS = """
SELECT symbol, model, horizon, date, origin = 'live' AS live, target_date, expected_return
FROM store.forecasts WHERE symbol IN $symbols
"""
# As in the view forecast_outcomes.
OUTCOME_GRACE_DAYS = 7


def forecast_metrics(record: Record) -> Iterator[pa.Table]:
    days = record.days
    outcome = days.find(days.symbol[record.day], record["target_date"], OUTCOME_GRACE_DAYS)
    periods = Periods.of(record, outcome >= 0)
    rows, samples = periods.rows, periods.samples
    actual = np.log(days.level[outcome] / days.level[record.day])[rows]
    expected = record["expected_return"].astype(float)
    yield periods.metrics(
        point_scores(actual, expected[rows], samples),
        "random_walk",
        point_scores(actual, np.zeros(len(rows)), samples),
    )
    close, actual_close = days.close[record.day], days.close[outcome][rows]
    yield periods.metrics(
        point_scores(actual_close, (close * np.exp(expected))[rows], samples),
        "random_walk",
        point_scores(actual_close, close[rows], samples),
        suffix="_price",
    )
