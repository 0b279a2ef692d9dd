"""Scoring stored forecasts against what came."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from models.arrays import Floats, Ints
from models.scores import diebold_mariano, losses, point_scores, timing_scores
from tasks.evaluate.distributions import distribution_metrics
from tasks.evaluate.periods import Periods
from tasks.evaluate.stored_rows import Batch, Scored, StoredRows
from warehouse.store import scores


def score(batch: Batch) -> Scored:
    record, days = StoredRows.read(batch, batch.days, "forecasts"), batch.days
    stand_ins = scores.read(batch.con, "stand_ins", symbols=days.symbols, start=batch.first_row)
    symbol = days.symbol.take(record.day)
    first_years = np.array([batch.scopes[name].first_year for name in days.symbols], np.int16)
    outcome = days.find(symbol, record["target_date"], stand_ins)
    columns = {**record.columns, "outcome": outcome, "first_year": first_years.take(symbol)}
    for part in replace(record, columns=columns).parts():
        yield from (("metrics", rows) for rows in _part_metrics(part))


def _part_metrics(record: StoredRows) -> Iterator[pa.Table]:
    days, outcome = record.days, record["outcome"]
    if not (periods := Periods.of(record, outcome >= 0, record["first_year"])):
        return
    actual = np.log(days.level.take(outcome) / days.level.take(record.day))
    expected = record["expected_return"].astype(float)
    yield _return_errors(periods, actual.take(periods.rows), expected.take(periods.rows))
    yield _price_errors(periods, outcome, actual, expected)
    if signals := periods.where(record["has_signal"]):
        yield _direction(signals, actual, expected)
        if traded := signals.where(days.tradable.take(record.day)):
            yield _trading(traded, expected)
    yield from distribution_metrics(periods, actual)


def _return_errors(periods: Periods, actual: Floats, expected: Floats) -> pa.Table:
    samples = periods.samples
    p_value = diebold_mariano((actual - expected) ** 2, actual**2, periods.horizon, samples)
    return periods.metrics(
        point_scores(actual, expected, samples),
        "random_walk",
        point_scores(actual, np.zeros(len(actual)), samples),
        p_values={"dm_p_value": p_value},
    )


def _price_errors(periods: Periods, outcome: Ints, actual: Floats, expected: Floats) -> pa.Table:
    days, rows = periods.record.days, periods.rows
    close, quoted = days.close.take(periods.record.day), days.close.take(outcome)
    actual_close = losses.actual_close(quoted, close * np.exp(actual)).take(rows)
    return periods.metrics(
        point_scores(actual_close, (close * np.exp(expected)).take(rows), periods.samples),
        "random_walk",
        point_scores(actual_close, close.take(rows), periods.samples),
        suffix="_price",
    )


def _direction(periods: Periods, actual: Floats, expected: Floats) -> pa.Table:
    return periods.metrics(
        {"direction_accuracy": periods.mean(actual * expected > 0)},
        "always_up",
        {"direction_accuracy": periods.mean(actual > 0)},
    )


def _trading(periods: Periods, expected: Floats) -> pa.Table:
    """At any horizon the newest signal decides the next day, so that overlapping trades do not pile up."""
    returns = periods.record.days.returns_ahead(1)[periods.samples.day]
    signal, hold = (
        timing_scores(returns, position, periods.per_year, samples=periods.samples)
        for position in ((expected > 0)[periods.rows], np.ones(len(returns)))
    )
    names = {"signal_return": "annual_return", "signal_sharpe": "sharpe"}
    return periods.metrics(
        {metric: signal[name] for metric, name in names.items()},
        "buy_and_hold",
        {metric: hold[name] for metric, name in names.items()},
    )
