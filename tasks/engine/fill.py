"""Filling the rows that a request finds missing."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from models.compiled import is_compiled
from tasks.engine.plan import Stage, batches, plan
from tasks.engine.pool import Pool
from tasks.engine.reach import Extents
from tasks.engine.requests import Backfill, Nightly, Request
from tasks.engine.stages import Work, behind, lead_stages, stages
from tasks.engine.worker import Result, run_batch
from tasks.progress import Progress, silent
from warehouse.store import missing, record, work_queue
from warehouse.tables import Connection, transaction

log = logging.getLogger("regimes")

_WRITE_EVERY_SECONDS = 3
_WRITE_EVERY_ROWS = 500_000


@dataclass
class Filled:
    """What was written, or in a dry run would be. `failed` maps a scope to its first failure."""

    fits: int = 0
    rows: int = 0
    failed: dict[str, str] = field(default_factory=dict)


def fill(
    con: Connection, work: Work, request: Request, run_id: int, pool: Pool, progress: Progress = silent
) -> Filled:
    """Fit and write, a few seconds' work to a transaction, so that a killed run keeps what it did."""
    extents = record.extents(con, None if work.portfolios else work.symbols)
    filled = Filled()
    for stage in stages(con, work, request):
        if isinstance(request, Nightly):
            stage = replace(stage, scopes=behind(con, stage, extents))
        for lead in lead_stages(con, work, stage, extents):
            _fill_stage(con, lead, record.extents(con), run_id, pool, progress, filled)
        if stage.scopes:
            # The market's panel is too large to copy to workers, and its fits are quick.
            _fill_stage(con, stage, extents, run_id, Pool() if stage.of_market else pool, progress, filled)
    if isinstance(request, Nightly):
        work_queue.done(con, [*work.symbols, *work.portfolios], "fill")
    elif request.replace:
        record.drop_unused_fits(con)
    return filled


def dry_run(con: Connection, work: Work, request: Backfill) -> dict[str, Filled]:
    """For each model, the fits that `fill` would make, and as `rows`, the days that they would serve."""
    counts: defaultdict[str, Filled] = defaultdict(
        Filled, {name: Filled() for name in work.chosen or work.models}
    )
    extents = record.extents(con)
    for stage in stages(con, work, request):
        parts = [*lead_stages(con, work, stage, extents), stage]
        for job in (job for part in parts for job in plan(con, part, extents)):
            counts[job.span.model].fits += len(job.segments)
            counts[job.span.model].rows += sum(len(segment.days) for segment in job.segments)
    return dict(counts)


def _fill_stage(
    con: Connection,
    stage: Stage,
    extents: Extents,
    run_id: int,
    pool: Pool,
    progress: Progress,
    filled: Filled,
) -> None:
    if not filled.fits and not pool.dask_address and not is_compiled():
        log.info("Compiling the models for this machine: about half a minute, this once")
    progress("Fitting", 0, 100)
    unwritten: list[Result] = []
    done, written_at = 0.0, time.monotonic()
    shown: set[str] = set()
    for batch, result in pool.map(partial(run_batch, run_id=run_id), batches(plan(con, stage, extents))):
        unwritten.append(result)
        for name in result.tracebacks.keys() - shown:
            log.debug("%s", result.tracebacks[name])
            shown.add(name)
        rows = sum(len(table) for waiting in unwritten for table in waiting.rows.values())
        if rows > _WRITE_EVERY_ROWS or time.monotonic() - written_at > _WRITE_EVERY_SECONDS:
            _write(con, unwritten, run_id, filled)
            unwritten, written_at = [], time.monotonic()
        done += sum(job.share for job in batch)
        progress("Fitting", round(100 * done / len(stage.scopes)), 100)
    _write(con, unwritten, run_id, filled)


def _write(con: Connection, results: Sequence[Result], run_id: int, filled: Filled) -> None:
    if not results:
        return
    parts: defaultdict[record.Table, list[pa.Table]] = defaultdict(list)
    for result in results:
        for table, rows in result.rows.items():
            parts[table].append(rows)
    tables = {table: pa.concat_tables(some, promote_options="permissive") for table, some in parts.items()}
    fits, replaced, superseded, attempts = (
        [one for result in results for one in getattr(result, name)]
        for name in ("fits", "replaced", "superseded", "attempts")
    )
    days = [pc.min(rows["date"]).as_py() for table, rows in tables.items() if table.archive and len(rows)]
    since = min([*days, *(span.first_date for span in replaced)], default=date.min)
    with transaction(con):
        record.write(con, fits, tables, replaced, superseded, run_id)
        missing.note_attempts(con, attempts, run_id)
        work_queue.days_changed(con, {attempt.span.symbol: since for attempt in attempts})
    filled.fits += len(fits)
    filled.rows += sum(len(rows) for table, rows in tables.items() if table.archive)
    for attempt in attempts:
        if attempt.failure:
            filled.failed.setdefault(attempt.span.symbol, attempt.failure)
