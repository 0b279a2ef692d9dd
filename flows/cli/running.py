"""`regimes run`, `backfill` and `demo`: the commands that run a flow."""

import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date
from typing import Any

from flows import steps
from flows.arguments import check_range, check_reload, typed_symbols
from flows.attempts import attempt
from flows.cli import DONE, SOME_FAILED
from flows.cli.portfolio_risk import print_portfolios
from flows.cli.summary import (
    failure_lines,
    own_command,
    print_forecasts,
    print_market,
    print_problems,
    print_regimes,
)
from flows.cli.terminal import print_table, progress_bar
from flows.edits import edit, run_import
from flows.errors import SomeSymbolsFailed, WrongRequest
from flows.prefect.server import prefect_server
from flows.settings import load_settings
from flows.wording import count, some
from models.protocol import Refit
from tasks.engine.fill import dry_run
from tasks.engine.requests import Backfill
from tasks.engine.stages import Work
from tasks.engine.warming import warm_up
from tasks.runs import Run
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.published import open_published
from warehouse.store import scopes
from warehouse.store import symbols as symbol_list
from warehouse.store.portfolios import MARKET
from warehouse.store.problems import open_problems
from warehouse.tables import Connection
from warehouse.working import open_if_there, write_lock

_DEMO_QUERY = "SELECT symbol, date, regime, since, p_volatile FROM current_regimes"


def run_nightly(
    home: Home, symbols: Sequence[str], portfolios: Sequence[str], fetch: bool, reload: bool
) -> int:
    check_reload(symbols, fetch, reload, portfolios)
    named = typed_symbols(symbols)
    with attempt(home, "run"):
        load_settings(home)
        # What would be refused is refused before Prefect starts. The usual nightly needs no look at the warehouse.
        if not home.has_warehouse or portfolios or (named and (reload or not fetch)):
            with (
                open_if_there(home, "regimes run") as con,
                _as_typed() if named or portfolios else nullcontext(),
            ):
                scopes.choose(con, named, scopes.Picked(portfolios), fetch, reload)
    run = _run_flow(home, "run", symbols=named, fetch=fetch, reload=reload, portfolios=list(portfolios))
    if run.stale:
        print(f"Warning: prices are out of date for {some(run.stale)}", file=sys.stderr)
    return _conclude(home, run)


def run_backfill(
    home: Home,
    symbols: Sequence[str],
    portfolios: Sequence[str],
    models: Sequence[str],
    start: date,
    end: date | None,
    refit: Refit | None,
    replace: bool,
    dry: bool,
) -> int:
    check_range(start, end)
    named = typed_symbols(symbols)
    with nullcontext() if dry else attempt(home, "backfill"):
        settings = load_settings(home)
        with open_if_there(home, "regimes backfill") as con:
            with _as_typed():
                chosen_models = list(settings.choose_models(models))
                chosen = scopes.choose(
                    con, named, scopes.Picked(portfolios, with_members=not replace), fetch=True
                )
            if dry:
                work = Work(settings.enabled_models, *chosen, chosen_models)
                _print_dry_run(con, work, Backfill(start, end, refit, replace))
                return DONE
    run = _run_flow(
        home,
        "backfill",
        start=start,
        end=end,
        symbols=named,
        models=list(models),
        refit=refit,
        replace=replace,
        portfolios=list(portfolios),
    )
    if not run.fits and not run.failed:
        print(
            "Those days have their rows already (--replace redoes them), or lack a bar with a year behind it."
        )
    return _conclude(home, run)


def run_demo(users_home: Home) -> int:
    from tasks.portfolios.sample import SAMPLE_PORTFOLIO, set_sample_portfolio
    from tasks.prices.importing import import_prices
    from tasks.prices.samples import sample_series

    home = users_home.demo
    print("Running the nightly on the S&P 500 and the NASDAQ Composite, 1999 to 2018.", flush=True)
    samples = sample_series()
    run_import(
        home,
        [one.symbol for one in samples],
        lambda con, run_id: import_prices(con, samples, run_id, replace=True),
    )
    edit(home, "demo", set_sample_portfolio)
    command = f"{own_command().replace(' --demo', '')} --demo"
    suggestions = [f'{command} sql "{_DEMO_QUERY}"', f"{command} portfolio show {SAMPLE_PORTFOLIO}"]
    return _conclude(home, _run_flow(home, "run", fetch=False), suggestions)


@contextmanager
def _as_typed() -> Iterator[None]:
    """What is refused in here is a slip of the hand, not a failed run."""
    try:
        yield
    except InputError as error:
        raise WrongRequest(str(error)) from None


def _print_dry_run(con: Connection, work: Work, request: Backfill) -> None:
    counts = dry_run(con, work, request)
    rows = ([name, f"{todo.fits:,}", f"{todo.rows:,}"] for name, todo in counts.items())
    print_table(["model", "fits", "symbol-days"], rows, numeric=[False, True, True])
    if bare := symbol_list.without_prices(con, work.symbols):
        print(f"\nNot counted, and fetched first: {some(bare)}")
    print("\nDry run: nothing was changed.")


def _run_flow(home: Home, command: str, **parameters: Any) -> Run:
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
        from flows.pipeline import backfill, nightly

        warm_up(load_settings(home).enabled_models.values(), until=lambda: not server.is_starting)
        server.wait()
        steps.progress.set(show)
        try:
            run = server.run(nightly if command == "run" else backfill, **parameters)
        except SomeSymbolsFailed as partly:
            run = partly.run
    if command == "run":
        with open_published(home) as con:
            print_market(con)
    work = {"new bar": run.bars_written, "fit": run.fits, "row": run.rows_written}
    done = ", ".join(count(number, noun) for noun, number in work.items() if number)
    done = done or ("nothing new to fit; published what was waiting" if run.published else "nothing new")
    sizes = {"symbol": len(run.symbols), "portfolio": len(_books(run))}
    scope = " and ".join(count(number, noun) for noun, number in sizes.items() if number)
    scope = scope or some(run.series) or MARKET
    print(f"{scope}: {done} ({time.monotonic() - started:.0f} s)")
    return run


def _books(run: Run) -> list[str]:
    return [name for name in run.portfolios if name != MARKET]


def _conclude(home: Home, run: Run, suggestions: Sequence[str] = ()) -> int:
    settings = load_settings(home)
    with open_published(home) as con:
        if run.command == "run":
            print_regimes(con, run.symbols)
            print_forecasts(con, run.symbols)
            print_portfolios(con, _books(run))
        print_problems(con, settings, [*run.symbols, *run.portfolios], open_problems(con))
    for line in failure_lines(run.failed.items()):
        print(line, file=sys.stderr)
    print(f"\nWarehouse: {home.published}")
    for suggestion in suggestions:
        print(f"Try:       {suggestion}")
    if settings.report and (home.report / "index.html").exists():
        print(f"Report:    {home.report / 'index.html'}")
    return SOME_FAILED if run.failed else DONE
