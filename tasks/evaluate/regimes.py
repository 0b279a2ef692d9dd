"""Scoring stored regimes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from models.arrays import Bools, Floats
from models.outputs import CHANGE_SESSIONS
from models.regimes.hidden_model import HiddenModel
from models.regimes.labels import steady_labels
from models.scores import Samples, diebold_mariano, persistence_scores, separation_scores
from models.scores.regimes import MONTH, changes_within, daily_separation, switched
from models.scores.samples import Scores
from models.scores.timing import timing
from tasks.evaluate.periods import Periods
from tasks.evaluate.states import state_metrics
from tasks.evaluate.stored_rows import Batch, Scored, StoredRows, run_bounds, runs
from tasks.evaluate.summary import regime_summary

BASELINE = "plain_hmm"
# Regimes and volatility persist, so days this close together are not taken as independent.
MEMORY_DAYS = 3 * MONTH
_USUAL_CONFIDENCE = HiddenModel.model_fields["confidence"].default

# Takes the periods, and a record with the labels to score. Gives scores, and daily terms for those to test.
Scorer = Callable[[Periods, StoredRows], tuple[Scores, dict[str, Floats | Bools]]]


def score(batch: Batch) -> Scored:
    record = StoredRows.read(batch, batch.days, "regimes", start=batch.first_row)
    if len(record.day):
        confidences = [
            0.0 if name == BASELINE else getattr(batch.models.get(name), "confidence", _USUAL_CONFIDENCE)
            for name in record.names["model"]
        ]
        for part in record.parts():
            yield from (("metrics", rows) for rows in _part_metrics(part, np.array(confidences)))
        yield from (("metrics", rows) for rows in state_metrics(record, batch.models))
        yield "regime_summary", regime_summary(record)


def _part_metrics(record: StoredRows, confidences: Floats) -> Iterator[pa.Table]:
    periods = Periods.of(record, np.ones(len(record.day), bool))
    baseline = _steadied_baseline(record, confidences[record["model"]])
    scorers: list[tuple[Scorer, Periods]] = [
        (_persistence, periods),
        (_separation, periods.where(~np.isnan(record.days.future_volatility[record.day]))),
        (_agreement, periods.where(~np.isnan(record["hindsight_rank"]))),
    ]
    for scorer, scored in scorers:
        if scored:
            yield _beside_baseline(scored, baseline, scorer)
    changed = changes_within(
        record["regime"], CHANGE_SESSIONS, Samples(run_bounds(record.series), record.day)
    )
    if foretold := periods.where(~np.isnan(changed + record["p_change"])):
        yield _changes(foretold, changed[foretold.rows])
    # The label of day D is traded at the close of D + 1, and so earns the return of D + 2.
    returns = record.days.returns_ahead(2)[record.day]
    if traded := periods.where(~np.isnan(returns) & record.days.tradable[record.day]):
        yield _timing(traded, returns[traded.rows])


def _steadied_baseline(record: StoredRows, confidence: Floats) -> StoredRows:
    """The record with the baseline's labels in place of each model's, steadied with that row's `confidence`."""
    rows = record.rows_of(BASELINE)
    rank = record["rank"][rows]
    own = np.flatnonzero((rows == np.arange(len(rows))) & ~np.isnan(record["p_volatile"]))
    for level in np.unique(confidence[confidence > 0]):
        steadied = record["rank"].copy()
        for run in runs(record.series[own]):
            p_volatile = record["p_volatile"][own[run]].astype(float)
            dates = record.days.date[record.day[own[run]]]
            steadied[own[run]] = steady_labels(np.c_[1 - p_volatile, p_volatile], level, dates)
        rank = np.where(confidence == level, steadied[rows], rank)
    labels = {
        "regime": rank,
        "rank": rank,
        "volatile": rank > 0,
        "hindsight_rank": record["hindsight_rank"][rows],
    }
    return replace(record, columns=record.columns | labels | {"exists": rows >= 0})


def _beside_baseline(periods: Periods, labels: StoredRows, scorer: Scorer) -> pa.Table:
    (scores, daily), (baseline, baseline_daily) = scorer(periods, periods.record), scorer(periods, labels)
    p_values = {
        f"dm_p_value_{name}": diebold_mariano(daily[name], baseline_daily[name], MEMORY_DAYS, periods.samples)
        for name in daily
    }
    incomplete = ~periods.samples.all(labels["exists"][periods.rows])
    for values in (*baseline.values(), *p_values.values()):
        values[incomplete] = np.nan
    return periods.metrics(scores, BASELINE, baseline, p_values)


def _persistence(periods: Periods, labels: StoredRows) -> tuple[Scores, dict[str, Floats | Bools]]:
    regime, samples = labels["regime"][periods.rows], periods.samples
    scores = persistence_scores(regime, periods.per_year, samples)
    scores["volatile_share"] = periods.mean(labels["volatile"])
    return scores, {"switches_per_year": switched(regime, samples)}


def _separation(periods: Periods, labels: StoredRows) -> tuple[Scores, dict[str, Floats | Bools]]:
    rows, samples = periods.rows, periods.samples
    days = labels.days.future_volatility[samples.day], labels["rank"][rows] == 0, labels["volatile"][rows]
    return separation_scores(*days, samples), {"volatility_ratio": daily_separation(*days, samples)}


def _agreement(periods: Periods, labels: StoredRows) -> tuple[Scores, dict[str, Floats | Bools]]:
    hindsight = labels["hindsight_rank"]
    agrees = np.where(np.isnan(hindsight), np.nan, labels["rank"] == hindsight)
    return {"hindsight_agreement": periods.samples.mean(agrees[periods.rows])}, {}


def _changes(periods: Periods, changed: Floats) -> pa.Table:
    """The baseline knows the period's own rate of changes, which favours it."""
    samples, chance = periods.samples, periods.record["p_change"][periods.rows].astype(float)
    rate = samples.mean(changed)
    loss, baseline_loss = (chance - changed) ** 2, (samples.spread(rate) - changed) ** 2
    return periods.metrics(
        {"change_brier": samples.mean(loss), "change_chance": samples.mean(chance)},
        "observed_rate",
        {"change_brier": samples.mean(baseline_loss), "change_chance": rate},
        {"dm_p_value_change_brier": diebold_mariano(loss, baseline_loss, MONTH, samples)},
    )


def _timing(periods: Periods, returns: Floats) -> pa.Table:
    (calm, daily), (hold, held_daily) = (
        timing(returns, position.astype(float), periods.per_year, periods.samples)
        for position in (periods.record["rank"][periods.rows] == 0, np.ones(len(returns)))
    )
    p_value = diebold_mariano(daily, held_daily, MONTH, periods.samples)
    return periods.metrics(calm, "buy_and_hold", hold, {"dm_p_value_sharpe": p_value})
