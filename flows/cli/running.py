"""`regimes run`, and running a flow from a command.

The models and Prefect are imported only once its server is on its way, since that takes as long as they do.
"""

import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from flows.arguments import check_reload, typed_symbols
from flows.attempts import attempt
from flows.cli.terminal import progress_bar
from flows.errors import SomeSymbolsFailed, WrongRequest
from flows.prefect.server import prefect_server
from flows.wording import some
from tasks.runs import Run
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.store import scopes
from warehouse.working import open_if_there, write_lock


def run_nightly(
    home: Home, symbols: Sequence[str], portfolios: Sequence[str], fetch: bool, reload: bool
) -> int:
    check_reload(symbols, fetch, reload, portfolios)
    named = typed_symbols(symbols)
    # What would be refused is refused before Prefect starts. The usual nightly needs no look at the warehouse.
    if not home.has_warehouse or portfolios or (named and (reload or not fetch)):
        from flows.settings import load_settings

        with attempt(home, "run"):
            load_settings(home)
            with (
                open_if_there(home, "regimes run") as con,
                as_typed() if named or portfolios else nullcontext(),
            ):
                scopes.choose(con, named, scopes.Picked(portfolios), fetch, reload)
    run = run_flow(home, "run", symbols=named, fetch=fetch, reload=reload, portfolios=list(portfolios))
    from flows.cli.conclusion import conclude

    if run.stale:
        print(f"Warning: prices are out of date for {some(run.stale)}", file=sys.stderr)
    return conclude(home, run)


@contextmanager
def as_typed() -> Iterator[None]:
    """What is refused in here is a slip of the hand, not a failed run."""
    try:
        yield
    except InputError as error:
        raise WrongRequest(str(error)) from None


def run_flow(home: Home, command: str, **parameters: Any) -> Run:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    started = time.monotonic()
    # The lock comes first, so that a waiting command holds no server of its own.
    with (
        attempt(home, command),
        write_lock(home, f"regimes {command}"),
        progress_bar() as show,
        prefect_server(home, offline=home.inside is not None) as server,
    ):
        show("Starting Prefect", 0, 0)
        from flows import steps, workers
        from flows.cli.conclusion import print_work
        from flows.settings import load_settings

        settings = load_settings(home)
        from flows.pipeline import backfill, nightly

        if command == "run":
            workers.get_ready(home, settings, until=lambda: not server.is_starting)
        server.wait()
        steps.progress.set(show)
        try:
            run = server.run(nightly if command == "run" else backfill, **parameters)
        except SomeSymbolsFailed as partly:
            run = partly.run
    print_work(home, run, time.monotonic() - started)
    return run
