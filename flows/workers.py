"""Choosing where the models are fitted, and getting them ready while the run waits for other things."""

from collections.abc import Callable
from functools import partial

import loky

from flows.session import Session
from flows.settings import Settings
from tasks.engine.plan import FITS_A_BATCH
from tasks.engine.pool import FEW_ITEMS, Pool
from tasks.engine.user_models import is_users
from tasks.engine.warming import warm_up
from warehouse import state_files
from warehouse.home import Home
from warehouse.store import work_queue

_MOST_WORKERS = 8  # by default; each holds about 300 MB


def pool_of(settings: Settings) -> Pool:
    asked = settings.workers
    return Pool(asked or min(loky.cpu_count(), _MOST_WORKERS), settings.dask_address, sparing=not asked)


def get_ready(home: Home, settings: Settings, until: Callable[[], bool]) -> None:
    """Use the wait for Prefect's server. The last nightly tells the size of this one, and a first one is large."""
    if until():
        return
    symbols = len(state_files.read(home, "nights"))
    if symbols and _are_few(symbols, settings):
        warm_up(settings.enabled_models.values(), until)
    else:
        _start(settings)


def start_if_busy(s: Session) -> None:
    """Where many symbols have new prices, the workers start while those are checked."""
    if not _are_few(len(work_queue.waiting(s.con, "fill").keys() & set(s.run.symbols)), s.settings):
        _start(s.settings)


def _are_few(symbols: int, settings: Settings) -> bool:
    return symbols * sum(model.scope == "symbol" for model in settings.enabled_models.values()) < (
        FEW_ITEMS * FITS_A_BATCH
    )


def _start(settings: Settings) -> None:
    ours = [model for model in settings.enabled_models.values() if not is_users(model)]
    pool_of(settings).start(partial(warm_up, ours))
