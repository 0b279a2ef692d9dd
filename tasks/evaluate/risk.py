"""Scoring a portfolio's stored risk against what it went on to return."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from models.arrays import Floats, Ints
from models.portfolios.books import LEVELS
from models.scores import christoffersen, diebold_mariano, traffic_light
from models.scores.losses import breach, qlike
from models.scores.risk import BASEL_DAYS
from models.scores.samples import Scores
from models.scores.significance import kupiec_of_rate
from tasks.engine.histories import portfolio_histories
from tasks.evaluate.days import Days
from tasks.evaluate.periods import Periods
from tasks.evaluate.portfolio_returns import held_returns
from tasks.evaluate.shortfall import Shortfalls
from tasks.evaluate.stored_rows import Batch, Scored, StoredRows
from warehouse.store import scores

# A metric has one baseline, so the second has names of its own.
BASELINES = {"riskmetrics": "", "historical": "_vs_historical"}
_QUANTILES = tuple(zip(("05", "025", "01"), ("var_95", "var_975", "var_99"), LEVELS, strict=True))

# Takes the periods, what came on each of the record's rows, and whose rows to read.
Scorer = Callable[[Periods, Floats, Ints], Scores]


def score(batch: Batch) -> Scored:
    if without_bars := sorted(batch.scopes.keys() - batch.days.symbols):
        for name, horizons in scores.risk_horizons(batch.con, without_bars).items():
            yield from _score(batch, name, horizons)


def _score(batch: Batch, name: str, horizons: Sequence[int]) -> Scored:
    since = batch.scopes[name].first_row
    if not (history := dict(portfolio_histories(batch.con, [name], closes_since=since)).get(name)):
        return
    dates = history.data.dates
    record = StoredRows.read(batch, Days.of_portfolio(name, dates, history.data.periods_per_year), "risk")
    actual = np.full(len(record.day), np.nan)
    for horizon in horizons:
        returns, ends = held_returns(history, horizon)
        rows = record["horizon"] == horizon
        actual[rows] = returns[record.day[rows]]
        days = np.unique(record.day[rows & ~np.isnan(actual)])
        outcomes = {
            "portfolio": pa.repeat(name, len(days)),
            "horizon": np.full(len(days), horizon),
            "date": dates[days],
            "outcome_date": dates[ends[days]],
            "actual_return": returns[days],
        }
        yield "store.portfolio_returns", pa.table(outcomes)
    yield from (("metrics", rows) for rows in _metrics(record, actual))


def _metrics(record: StoredRows, actual: Floats) -> Iterator[pa.Table]:
    """A day on which no loss was foreseen, as when all is cash, has no FZ0 loss and no QLIKE."""
    if not (periods := Periods.of(record, ~np.isnan(actual))):
        return
    next_day = periods.where(record["horizon"] == 1)
    yield from _beside_baselines(
        periods.where((record["es_975"] < 0) & (record["volatility"] > 0)), actual, _losses, _p_values
    )
    yield from _beside_baselines(periods, actual, _breaches)
    yield from _beside_baselines(next_day, actual, _clusters)
    yield from _beside_baselines(next_day.last(BASEL_DAYS), actual, _basel)


def _beside_baselines(
    periods: Periods, actual: Floats, scorer: Scorer, tests: Scorer | None = None
) -> Iterator[pa.Table]:
    if not periods:
        return
    own = scorer(periods, actual, periods.rows)
    for name, suffix in BASELINES.items():
        rows = periods.record.rows_of(name)[periods.rows]
        is_whole, rows = periods.samples.all(rows >= 0), np.maximum(rows, 0)
        baseline, p_values = scorer(periods, actual, rows), tests(periods, actual, rows) if tests else {}
        for values in (*baseline.values(), *p_values.values()):
            values[~is_whole] = np.nan
        yield periods.metrics(own, name, baseline, p_values, suffix)


def _daily_losses(record: StoredRows, actual: Floats) -> tuple[Shortfalls, Floats]:
    shortfalls = Shortfalls(actual, record["var_975"], record["es_975"])
    return shortfalls, qlike(actual, record["volatility"].astype(float))


def _losses(periods: Periods, actual: Floats, rows: Ints) -> Scores:
    shortfalls, qlikes = _daily_losses(periods.record, actual)
    return shortfalls.scores(periods, rows) | {"qlike": periods.mean(qlikes, rows)}


def _p_values(periods: Periods, actual: Floats, rows: Ints) -> Scores:
    shortfalls, qlikes = _daily_losses(periods.record, actual)
    return {
        "dm_p_value_fz0": shortfalls.p_value(periods, rows),
        "dm_p_value_qlike": diebold_mariano(
            qlikes[periods.rows], qlikes[rows], periods.horizon, periods.samples
        ),
    }


def _breaches(periods: Periods, actual: Floats, rows: Ints) -> Scores:
    found = {}
    for name, column, level in _QUANTILES:
        found[f"breach_{name}"] = rate = periods.mean(breach(actual, periods.record[column]), rows)
        found[f"kupiec_p_{name}"] = kupiec_of_rate(rate, level, periods.horizon, periods.samples)
    return found


def _clusters(periods: Periods, actual: Floats, rows: Ints) -> Scores:
    found = {}
    for name, column, level in _QUANTILES:
        test = christoffersen(breach(actual, periods.record[column])[rows], level, periods.samples)
        found[f"christoffersen_p_{name}"] = test["conditional_coverage"]
        found[f"independence_p_{name}"] = test["independence"]
    return found


def _basel(periods: Periods, actual: Floats, rows: Ints) -> Scores:
    breached, samples = breach(actual, periods.record["var_99"])[rows], periods.samples
    return {"basel_breaches": samples.sum(breached), "basel_zone": traffic_light(breached, samples)}
