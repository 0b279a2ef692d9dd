"""Spreading batches over this machine's cores or a Dask cluster."""

import logging
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

import loky
from threadpoolctl import threadpool_limits

from tasks.processes import collect_garbage_seldom, die_with
from warehouse.errors import InputError, RunError

log = logging.getLogger("regimes")

In = TypeVar("In")
Out = TypeVar("Out")

FEW_ITEMS = 12
_WORTH_WORKERS_SECONDS = 5
_IDLE_SECONDS = 120
_RESTARTS = 2
# Batches handed out ahead, per worker: enough to keep them busy while the writer writes.
_AHEAD = 6
# One thread each, so that workers do not fight and sums are added in one order.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

# The workers that `Pool.start` has started, until the next job takes them.
_started: list[loky.ProcessPoolExecutor] = []


@dataclass(frozen=True)
class Pool:
    """A `sparing` pool does small jobs in this process, which is quicker than starting workers."""

    workers: int = 1
    dask_address: str | None = None
    sparing: bool = False

    def start(self, warm_up: Callable[[], None]) -> None:
        """Start the local workers now, and have them `warm_up` while this process prepares their work."""
        if self.workers > 1 and not (self.dask_address or _started):
            _started.append(_new_executor(self.workers))
            for _ in range(self.workers):
                _started[0].submit(warm_up)

    def map(self, function: Callable[[In], Out], items: Iterator[In]) -> Iterator[tuple[In, Out]]:
        """Yield each item with its result, in order, holding only a few at a time."""
        head = deque(islice(items, max(self.workers, FEW_ITEMS)))
        has_workers_up = self.dask_address or (self.workers > 1 and _started)
        if self.sparing and len(head) < FEW_ITEMS and not has_workers_up:
            yield from _while_quick(function, head)
        workers, items = min(self.workers, len(head)), chain(_drain(head), items)
        if workers > 1 or (head and has_workers_up):
            yield from self._spread(function, items, workers)
        elif head:
            with threadpool_limits(1):
                yield from ((item, function(item)) for item in items)

    def _spread(
        self, function: Callable[[In], Out], items: Iterator[In], workers: int
    ) -> Iterator[tuple[In, Out]]:
        waiting: deque[In] = deque()
        for _ in range(1 + _RESTARTS):
            try:
                with (
                    _cluster(self.dask_address) if self.dask_address else _local(workers) as (executor, size)
                ):
                    futures: deque[Future[Out]] = deque(executor.submit(function, item) for item in waiting)
                    while True:
                        for item in islice(items, _AHEAD * size - len(waiting)):
                            waiting.append(item)
                            futures.append(executor.submit(function, item))
                        if not waiting:
                            return
                        result = futures.popleft().result()
                        yield waiting.popleft(), result
            except BrokenExecutor:
                log.warning("A worker died")
        raise RunError("workers keep dying, perhaps for lack of memory; lower `workers` and run again")


def _while_quick(function: Callable[[In], Out], items: deque[In]) -> Iterator[tuple[In, Out]]:
    """Do the `items` here, but leave the rest once they look worth the start of workers."""
    with threadpool_limits(1):
        for done, item in enumerate(_drain(items)):
            started = time.monotonic()
            result = function(item)
            left = (time.monotonic() - started) * len(items)
            yield item, result
            if done and left > _WORTH_WORKERS_SECONDS:  # the first also loads libraries
                return


def _drain(items: deque[In]) -> Iterator[In]:
    while items:
        yield items.popleft()


def _new_executor(workers: int) -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(
        workers,
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env=_ONE_THREAD | {"PYTHONSAFEPATH": "1"},
    )


@contextmanager
def _local(workers: int) -> Iterator[tuple[Executor, int]]:
    executor = _started.pop() if _started else _new_executor(workers)
    try:
        yield executor, workers
    finally:
        executor.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    die_with(parent)
    collect_garbage_seldom()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("dask_address is set, but the `dask` extra is not installed") from None
    try:
        client = Client(address, timeout=20, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
    except OSError as error:
        raise RunError(f"no Dask scheduler with a worker answers at {address}") from error
    with client:
        yield client.get_executor(pure=False), sum(client.nthreads().values())
