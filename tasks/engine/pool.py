"""Spreading batches over this machine's cores or a Dask cluster."""

import logging
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

import loky
from threadpoolctl import threadpool_limits

from tasks.processes import die_with
from warehouse.errors import InputError, RunError

log = logging.getLogger("regimes")

In = TypeVar("In")
Out = TypeVar("Out")

_RESTARTS = 2
# Batches handed out ahead, per worker: enough to keep them busy while the writer writes.
_AHEAD = 6
# One thread each, so that workers do not fight and sums are added in one order.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Pool:
    workers: int = 1
    dask_address: str | None = None

    def map(self, function: Callable[[In], Out], items: Iterator[In]) -> Iterator[tuple[In, Out]]:
        """Yield each item with its result, in order, holding only a few at a time."""
        head = list(islice(items, self.workers))
        items = chain(head, items)
        if len(head) > 1 or (head and self.dask_address):
            yield from self._spread(function, items, len(head))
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


@contextmanager
def _local(workers: int) -> Iterator[tuple[Executor, int]]:
    executor = loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD | {"PYTHONSAFEPATH": "1"}
    )
    try:
        yield executor, workers
    finally:
        executor.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    die_with(parent)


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
