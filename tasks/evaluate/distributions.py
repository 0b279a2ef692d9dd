"""Scoring the stored quantiles, volatilities, shortfalls and chances of a rise."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from models.arrays import Bools, Floats, Ints
from models.distributions.random_walk import random_walk_forecasts
from models.outputs import QUANTILE_COLUMNS
from models.scores import diebold_mariano, distribution_losses
from models.scores.samples import Scores
from models.scores.significance import kupiec_of_rate
from tasks.evaluate.periods import Periods
from tasks.evaluate.shortfall import Shortfalls
from tasks.evaluate.stored_rows import StoredRows

_SHAPE = ("p_up", "volatility", *QUANTILE_COLUMNS)
_TAIL = ("var_975", "es_975")
_BREACH_LEVELS = {"01": 0.01, "05": 0.05}


class _Pairing(NamedTuple):
    """The samples that have some columns, which of them stand beside garch, and garch's row for each of theirs."""

    periods: Periods
    beside_garch: Bools
    garch_rows: Ints


def distribution_metrics(periods: Periods, actual: Floats) -> Iterator[pa.Table]:
    """Each day's losses are worked out once, for the stored rows and for the random walk's that follow them."""
    record = periods.record
    garch_rows = record.rows_of("garch")
    pairings = _paired(periods, _SHAPE, garch_rows), _paired(periods, _TAIL, garch_rows)
    needs_walk = np.zeros(len(actual), bool)
    for scored, beside_garch, _ in pairings:
        needs_walk[scored.rows[scored.samples.spread(~beside_garch)]] = True
    walked, walk_rows = np.flatnonzero(needs_walk), len(actual) + np.cumsum(needs_walk) - 1
    columns, actual = _with_random_walk(record, walked), np.append(actual, actual[walked])

    for (scored, beside_garch, garch_rows), scorer in zip(pairings, (_shape, _tail), strict=True):
        if scored:
            rows = np.where(scored.samples.spread(beside_garch), garch_rows, walk_rows.take(scored.rows))
            own, baseline, p_values = scorer(scored, actual, columns, rows)
            yield scored.metrics(own, np.where(beside_garch, "garch", "random_walk"), baseline, p_values)


def _paired(periods: Periods, names: Sequence[str], garch_rows: Ints) -> _Pairing:
    """The baseline is garch if it has these columns on all of a period's days; else, and for garch, the random walk."""
    given = ~np.all([np.isnan(periods.record[name]) for name in names], axis=0)
    has_garch = (garch_rows >= 0) & (garch_rows != np.arange(len(given))) & given.take(garch_rows)
    periods = periods.where(given)
    return _Pairing(periods, periods.mean(has_garch) == 1, garch_rows.take(periods.rows))


def _with_random_walk(record: StoredRows, rows: Ints) -> dict[str, Floats]:
    """Each column, and after it the walk's on the days of `rows`: in single precision, to tie with its stored rows."""
    # Its horizon is only a scale, so one call serves them all.
    volatility = record.days.walk_volatility[record.day[rows]] * np.sqrt(record["horizon"][rows].astype(int))
    walk = random_walk_forecasts(volatility, 1)
    assert walk.quantiles is not None
    columns = vars(walk) | dict(zip(QUANTILE_COLUMNS, walk.quantiles.T, strict=True))
    return {name: np.concatenate((record[name], columns[name]), dtype=np.float32) for name in _SHAPE + _TAIL}


def _shape(
    periods: Periods, actual: Floats, columns: Mapping[str, Floats], baseline_rows: Ints
) -> tuple[Scores, Scores, Scores]:
    quantiles = np.array([columns[name] for name in QUANTILE_COLUMNS]).T
    losses = distribution_losses(actual, quantiles, columns["volatility"], columns["p_up"])
    own, baseline = (
        {name: periods.mean(loss, rows) for name, loss in losses.items()}
        for rows in (periods.rows, baseline_rows)
    )
    for scores in (own, baseline):
        for name, level in _BREACH_LEVELS.items():
            rate = scores[f"breach_{name}"]
            scores[f"kupiec_p_{name}"] = kupiec_of_rate(rate, level, periods.horizon, periods.samples)
    p_values = {
        f"dm_p_value_{name}": diebold_mariano(
            losses[name].take(periods.rows),
            losses[name].take(baseline_rows),
            periods.horizon,
            periods.samples,
        )
        for name in ("pinball", "qlike")
    }
    return own, baseline, p_values


def _tail(
    periods: Periods, actual: Floats, columns: Mapping[str, Floats], baseline_rows: Ints
) -> tuple[Scores, Scores, Scores]:
    shortfalls = Shortfalls(np.expm1(actual), columns["var_975"], columns["es_975"])
    own, baseline = (
        shortfalls.scores(periods, rows) | {"breach_025": periods.mean(shortfalls.breached, rows)}
        for rows in (periods.rows, baseline_rows)
    )
    return own, baseline, {"dm_p_value_fz0": shortfalls.p_value(periods, baseline_rows)}
