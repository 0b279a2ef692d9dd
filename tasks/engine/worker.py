"""What a worker does with a batch: arrays in, Arrow tables out. It never sees the warehouse."""

import traceback
import warnings
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from models.arrays import DAY, Ints
from models.checking import check_model, check_prefix
from models.core.history import MEMBERS
from models.core.layout import dated_columns
from models.core.validation import BrokenModel
from models.outputs import Columns
from models.protocol import AnyModel, UnsuitableData
from models.walk import Segment
from tasks.engine.columns import TableBuilder
from tasks.engine.fit_row import fit_row
from tasks.engine.plan import Batch, Job
from tasks.engine.requests import ORIGINS
from tasks.engine.user_models import is_users, unpack
from tasks.outputs import table_of
from warehouse.errors import describe
from warehouse.store.missing import Attempt, Hole, Skip
from warehouse.store.portfolios import MARKET
from warehouse.store.record import Span, Table

_ORIGINS = np.array(ORIGINS, dtype=object)


@dataclass
class Result:
    """What a batch gave, as `record.write` and `missing.note_attempts` take it, and its failures' tracebacks."""

    fits: list[dict[str, Any]] = field(default_factory=list)
    rows: dict[Table, pa.Table] = field(default_factory=dict)
    replaced: list[Span] = field(default_factory=list)
    superseded: list[tuple[str, str]] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    tracebacks: dict[str, str] = field(default_factory=dict)


def run_batch(batch: Batch, run_id: int) -> Result:
    result = Result()
    tables: defaultdict[Table, TableBuilder] = defaultdict(TableBuilder)
    # Each fit's own `converged`, and the checks of its rows, say what warnings would.
    with warnings.catch_warnings():
        warnings.resetwarnings()  # scikit-learn sets every filter again for each tree
        warnings.simplefilter("ignore")
        for job in batch:
            for table, columns in _run_job(job, run_id, result):
                tables[table].add({table.scope: job.span.symbol, "model": job.span.model, **columns})
    result.rows = {table: builder.table() for table, builder in tables.items()}
    return result


def _run_job(job: Job, run_id: int, result: Result) -> Iterator[tuple[Table, Columns]]:
    dates, name = job.history.data.dates, job.span.model
    attempt = Attempt(job.span, newest=job.newest or job.skip is not None)
    result.attempts.append(attempt)
    # A wait for an input can end without a new bar, so only what the bars alone decide is kept with its settings.
    # The market's members are its bars.
    waits = job.history.waits.keys() - ({MEMBERS} if job.span.symbol == MARKET else set())
    lasting_hash = None if waits else job.settings_hash
    if job.skip:
        attempt.skip = Skip(dates[-1].item(), job.skip, lasting_hash)
    for segment in job.segments:
        newest = job.newest and segment is job.segments[-1]
        first, last, fitted_on = dates[[segment.days[0], segment.days[-1], segment.fitted_on]].tolist()
        try:
            fit, pieces = _run_segment(job, segment, newest, run_id)
        except UnsuitableData as reason:
            if newest:
                attempt.skip = Skip(last, str(reason), None if job.history.data.others else lasting_hash)
            if job.replaces is not None and np.isin(segment.days, job.replaces).any():
                message = f"{name} cannot redo its rows from {first} to {last}, so they are kept: {reason}"
                attempt.failure = attempt.failure or message
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, BrokenModel) else describe(error)
            message = f"{name} failed on {fitted_on}: {cause}"
            attempt.failure = attempt.failure or message
            result.tracebacks.setdefault(name, f"{job.span.symbol}: {message}\n{traceback.format_exc()}")
            attempt.holes += _holes(job, segment)
            if newest:
                attempt.skip = Skip(dates[-1].item(), message, None, failed=True)
        else:
            result.fits.append(fit)
            result.superseded += [job.span[:2]] * newest
            result.replaced += [] if job.replaces is None else _replaced(job, segment)
            yield from pieces


def _run_segment(
    job: Job, segment: Segment, newest: bool, run_id: int
) -> tuple[dict[str, Any], list[tuple[Table, Columns]]]:
    model, fault = _load(job.model)
    if fault:
        raise BrokenModel(fault)
    data = _own_copy(model, job.history.data) if is_users(model) else job.history.data
    seen, start = segment.seen(model, data)
    fit, rows = segment.run_on(model, seen, start)
    summary = fit.summary()
    outputs = list(dated_columns(model, job.history, segment, rows, summary))
    if is_users(model):
        check_prefix(model, fit, seen, start, rows)
    row = fit_row(job, model, segment, summary)
    pieces = []
    for kind, columns in outputs:
        origin = _origins(job, np.searchsorted(data.dates, columns["date"]))
        source = {"fit_id": row["fit_id"], "run_id": run_id, "origin": _ORIGINS[origin], "flagged": False}
        pieces.append((table_of(kind), columns | source))
    for snapshot in fit.snapshots(seen) if newest else ():
        columns = snapshot.columns(
            seen.dates, data.dates[segment.fitted_on], data.periods_per_year, summary.regimes
        )
        pieces.append((table_of(type(snapshot)), columns))
    return row, pieces


@lru_cache(maxsize=256)
def _load(packed: bytes) -> tuple[AnyModel, str | None]:
    """The model, and for a user's, what `check_model` finds wrong with it."""
    model = unpack(packed)
    try:
        if is_users(model):
            check_model(model)
    except BrokenModel as fault:
        return model, str(fault)
    except Exception:
        pass  # simulated prices need not suit it; its rows are checked on the real ones too
    return model, None


def _own_copy(model: AnyModel, data: Any) -> Any:
    """With just what the model has declared, so that it can neither lean on other models' inputs nor spoil them."""
    others = {name: data.others[name] for name in model.other_symbols()}
    return deepcopy(replace(data, others=others, needed={need: data.needed[need] for need in model.needs()}))


def _origins(job: Job, days: Any) -> Ints:
    return job.todo.origin[np.searchsorted(job.todo.days, days)]


def _runs(days: Ints, *keys: Ints) -> list[Ints]:
    """The unbroken runs of `days`, within which the `keys` do not change."""
    return np.split(days, np.flatnonzero(np.any([np.diff(days) - 1, *map(np.diff, keys)], axis=0)) + 1)


def _holes(job: Job, segment: Segment) -> Iterator[Hole]:
    dates = job.history.data.dates
    for run in _runs(segment.days, _origins(job, segment.days)):
        first, last, fitted_on = dates[[run[0], run[-1], segment.fitted_on]].tolist()
        yield Hole(first, last, fitted_on, ORIGINS[int(_origins(job, run[0]))])


def _replaced(job: Job, segment: Segment) -> list[Span]:
    """Each reaches back over any bar that has since been removed."""
    dates = job.history.data.dates
    return [
        job.span._replace(first_date=(dates[run[0] - 1] + DAY).item(), last_date=dates[run[-1]].item())
        for run in _runs(segment.days)
    ]
