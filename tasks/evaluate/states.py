"""Scoring the regimes of a model whose true state can be read off the bars."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from models.arrays import Ints
from models.protocol import AnyModel, Model
from models.scores import classification_scores, diebold_mariano
from models.scores.regimes import MONTH
from tasks.evaluate.periods import Periods
from tasks.evaluate.stored_rows import StoredRows, runs


def state_metrics(record: StoredRows, models: Mapping[str, AnyModel]) -> Iterator[pa.Table]:
    """The positive class is rank 0. A metric has one baseline, so the second has names of its own."""
    today, yesterday = _true_ranks(record, models)
    if not (periods := Periods.of(record, (today >= 0) & (yesterday >= 0))):
        return
    rows, samples = periods.rows, periods.samples
    actual, called = today[rows] == 0, record["rank"][rows] == 0
    scores = classification_scores(actual, called, samples)
    for baseline, suffix, naive in (
        ("majority_class", "", samples.spread(samples.mean(actual) >= 0.5)),
        ("yesterday", "_vs_yesterday", yesterday[rows] == 0),
    ):
        p_values = {"dm_p_value_accuracy": diebold_mariano(called != actual, naive != actual, MONTH, samples)}
        yield periods.metrics(
            scores, baseline, classification_scores(actual, naive, samples), p_values, suffix
        )


def _true_ranks(record: StoredRows, models: Mapping[str, AnyModel]) -> Ints:
    """(2, N): the true rank on each row's day and on the bar before; -1 where there is none."""
    days = record.days
    readable = {
        name: model
        for name, model in models.items()
        if isinstance(model, Model) and type(model).true_ranks is not Model.true_ranks
    }
    ranks = np.full((2, len(record.day)), -1)
    for rows in runs(record.series):
        if model := readable.get(record.names["model"][record["model"][rows.start]]):
            bars = days.histories[days.symbol[record.day[rows.start]]]
            if (truth := model.true_ranks(bars)) is not None:
                at = np.searchsorted(bars.dates, days.date[record.day[rows]])
                ranks[:, rows] = truth[at], np.append(-1, truth)[at]
    return ranks
