"""Scoring every scope that waits for it, a batch at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pkgutil import resolve_name

import pyarrow as pa

from models.protocol import AnyModel
from tasks.evaluate.stored_rows import Batch
from tasks.outputs import KINDS
from tasks.progress import Progress, silent
from warehouse.store import scores, work_queue
from warehouse.store.summaries import summarise_pending
from warehouse.tables import Connection

# Together these bound the memory: each thread holds one batch.
BATCH_ROWS = 500_000
BATCH_SYMBOLS = 50
THREADS = 2
# DuckDB writes this many straight to its file, and fewer to its log first.
WRITE_ROWS = 250_000


def evaluate_pending(con: Connection, models: Mapping[str, AnyModel], progress: Progress = silent) -> None:
    """Rewrite the scores of every scope whose prices or rows have changed."""
    summarise_pending(con)  # the summaries say which rows each scope has
    scores.queue_portfolios(con)
    names = list(work_queue.waiting(con, "evaluate"))
    if not names:
        return
    progress("Scoring", 0, len(names))
    scopes = scores.waiting_scopes(con)
    batches = list(_batches(names, scopes))
    scorers = [resolve_name(kind.scorer) for kind in KINDS if kind.scorer]

    def score(some: list[str], reader: Connection) -> list[tuple[str, pa.Table]]:
        batch = Batch(reader, {name: scopes[name] for name in some if name in scopes}, models)
        with reader:
            return list(_joined(part for scorer in scorers if batch.scopes for part in scorer(batch)).items())

    unwritten: list[tuple[str, pa.Table]] = []
    written = done = 0
    pool = ThreadPoolExecutor(THREADS)
    try:
        for at, parts in enumerate(pool.map(score, batches, [con.cursor() for _ in batches])):
            unwritten += parts
            done += len(batches[at])
            if done == len(names) or sum(len(rows) for _, rows in unwritten) >= WRITE_ROWS:
                years = {
                    name: scopes[name].first_year if name in scopes else 0 for name in names[written:done]
                }
                scores.replace(con, years, _joined(unwritten))
                unwritten, written = [], done
            progress("Scoring", done, len(names))
    finally:
        pool.shutdown(cancel_futures=True)


def _joined(parts: Iterable[tuple[str, pa.Table]]) -> dict[str, pa.Table]:
    tables = defaultdict(list)
    for table, rows in parts:
        tables[table].append(rows)
    return {table: pa.concat_tables(rows).combine_chunks() for table, rows in tables.items()}


def _batches(names: Sequence[str], scopes: Mapping[str, scores.Scope]) -> Iterator[list[str]]:
    batch: list[str] = []
    rows = 0
    for name in names:
        batch.append(name)
        rows += scopes[name].rows if name in scopes else 0
        if rows >= BATCH_ROWS or len(batch) == BATCH_SYMBOLS or name == names[-1]:
            yield batch
            batch, rows = [], 0
