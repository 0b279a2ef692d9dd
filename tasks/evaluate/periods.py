"""Cutting a record into the samples that are scored, and turning their scores into rows of `metrics`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from models.arrays import Bools, Floats, Ints
from models.scores.samples import Samples, Scores, means_at
from tasks.evaluate.stored_rows import StoredRows, numbers, run_bounds, texts

# A period's code is its place here, or the year itself.
_NAMED = ("all", "1y", "live")


@dataclass(frozen=True)
class Periods:
    """One sample for each series and period. Sample g is the record's ``rows[bounds[g]:bounds[g + 1]]``."""

    record: StoredRows
    rows: Ints
    bounds: Ints
    period: Ints

    @classmethod
    def of(cls, record: StoredRows, scored: Bools, first_year: Ints | int = 0) -> Periods:
        """A row counts in the periods of the day on which it was made. Years before its `first_year` are left out."""
        year = record.days.year.take(record.day)
        named = scored, scored & record.days.in_last_year.take(record.day), scored & record["live"]
        groups = [np.flatnonzero(chosen) for chosen in (*named, scored & (year >= first_year))]
        rows = np.concatenate(groups)
        period = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        period[len(rows) - len(groups[-1]) :] = year.take(groups[-1])
        bounds = run_bounds(record.series.take(rows) * 10_000 + period)
        return cls(record, rows, bounds, period[bounds[:-1]])

    def where(self, kept: Bools) -> Periods:
        """Keep only the record's rows that are `kept`, and the samples that still have any."""
        return self._only(kept.take(self.rows))

    def last(self, days: int) -> Periods:
        """Keep only each sample's last rows."""
        return self._only(np.arange(len(self.rows)) >= self.samples.spread(self.bounds[1:] - days))

    def _only(self, kept: Bools) -> Periods:
        if kept.all():
            return self
        places = np.flatnonzero(kept)
        bounds = np.searchsorted(places, self.bounds)
        return Periods(
            self.record, self.rows.take(places), np.unique(bounds), self.period[np.diff(bounds) > 0]
        )

    @cached_property
    def samples(self) -> Samples:
        return Samples(self.bounds, self.record.day.take(self.rows))

    @cached_property
    def first_rows(self) -> Ints:
        return self.rows[self.bounds[:-1]]

    @cached_property
    def horizon(self) -> Ints:
        return self.record["horizon"][self.first_rows].astype(int)

    @cached_property
    def per_year(self) -> Ints:
        return self.record.days.periods_per_year[self.record.day[self.first_rows]]

    def __len__(self) -> int:
        return len(self.period)

    def mean(self, values: Floats | Bools, rows: Ints | None = None) -> Floats:
        """Each sample's mean of `values`, which has an entry for each of the record's rows.

        Other `rows`, such as a baseline's on the same days, can stand in for the samples' own.
        """
        return means_at(values, self.rows if rows is None else rows, self.bounds)

    def metrics(
        self,
        scores: Scores,
        baseline: Any,
        baseline_scores: Scores,
        p_values: Scores | None = None,
        suffix: str = "",
    ) -> pa.Table:
        """One row for each defined score. `baseline` is a name, or one name a sample.

        `p_values` test the model against the baseline, whose own p-value, against itself, is 1.
        """
        if p_values:
            scores, baseline_scores = (
                scores | p_values,
                baseline_scores | dict.fromkeys(p_values, np.ones(len(self))),
            )
        record, first, horizon = self.record, self.first_rows, self.horizon
        # Models that share a baseline's value stand together, which halves the table on disk.
        order = np.lexsort((self.period, horizon, record.days.symbol[record.day[first]]))
        value = np.array([scores[name][order] for name in scores])
        baseline_value = np.array([baseline_scores[name][order] for name in scores])
        metric, place = np.nonzero(np.isfinite(value))
        sample, baseline_value = order[place], baseline_value[metric, place]
        periods, period = np.unique(self.period, return_inverse=True)
        baselines, which = np.unique(np.broadcast_to(baseline, len(first)), return_inverse=True)
        return pa.table(
            record.labels(first[sample])
            | {
                "horizon": horizon[sample],
                "period": texts(period[sample], list(_names(periods))),
                "metric": texts(metric, [name + suffix for name in scores]),
                "value": value[metric, place],
                "baseline": texts(which[sample], baselines.tolist()),
                "baseline_value": numbers(baseline_value),
                "n": self.samples.sizes[sample],
            }
        )


def _names(periods: Ints) -> Iterator[str]:
    return (_NAMED[period] if period < len(_NAMED) else str(period) for period in periods)
