"""The two Prefect flows. They work on the home that `REGIMES_HOME` names."""

import os
import shlex
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from flows import portfolio_steps, steps, workers
from flows.arguments import check_range, check_reload, typed_symbols
from flows.attempts import attempt, notify_killed
from flows.errors import SomeSymbolsFailed
from flows.nights import note_night
from flows.notifications import notify_outcome
from flows.notifications.artifacts import failure_artifact, outcome_artifact
from flows.notifications.heartbeat import beat
from flows.session import Session, session
from models.protocol import Refit
from tasks.engine.requests import Backfill, Nightly, Request
from tasks.processes import collect_garbage_seldom, die_with
from tasks.runs import Run, last_states
from warehouse.errors import describe
from warehouse.home import Home, check_platform
from warehouse.store.runs import unfinished_attempts
from warehouse.store.scopes import Picked
from warehouse.store.symbols import tracked
from warehouse.working import again_if_damaged

# Set by `serve` for the processes that it starts.
RUNNER_PID = "REGIME_WAREHOUSE_RUNNER_PID"
_LONG_WEEKEND = timedelta(days=5)


@flow(name="nightly", persist_result=False)
def nightly(
    symbols: list[str] | None = None,
    fetch: bool = True,
    reload: bool = False,
    portfolios: list[str] | None = None,
) -> Run:
    """Fetch prices, fill every missing day, refit every model on the newest bar, score and publish.

    Args:
        symbols: Tracked from now on. Leave empty for all tracked symbols.
        fetch: Turn off to use the stored prices.
        reload: Take the source's whole history of `symbols`, even where it disagrees with the stored one.
        portfolios: Only these, with their members. Leave empty for all.
    """
    check_reload(symbols or (), fetch, reload, portfolios or ())
    named = typed_symbols(symbols or ())

    def work(s: Session) -> None:
        steps.track(s, named, Picked(portfolios or (), with_market=True), fetch, reload)
        request = Nightly(s.settings.history_years)
        if fetch:
            _task(steps.fetch, s, reload=reload, meanwhile=partial(_task, steps.fit_arrived, s, request))
            _for_portfolios(portfolio_steps.fetch_rates, s)
        workers.start_if_busy(s)
        _task(steps.encode, s)
        _task(steps.check_freshness, s)
        _fit(s, request)
        for step in (*steps.TO_PUBLISH, steps.report):
            _task(step, s)
        _end_night(s)

    return _run(
        "run", named + [f"--portfolio={name}" for name in portfolios or ()] + ["--reload"] * reload, work
    )


@flow(name="backfill", persist_result=False)
def backfill(
    start: date,
    end: date | None = None,
    symbols: list[str] | None = None,
    models: list[str] | None = None,
    refit: Refit | None = None,
    replace: bool = False,
    portfolios: list[str] | None = None,
) -> Run:
    """Replay a range of days as it would have looked then.

    Args:
        start: First day.
        end: Last day. Leave empty for the newest bar.
        symbols: Leave empty for all tracked symbols.
        models: Leave empty for all models.
        refit: How often to refit. Leave empty for each model's own calendar.
        replace: Redo stored rows too. Live and caught-up rows are archived.
        portfolios: Only these, with the rows that their members lack. Leave empty for all.
    """
    check_range(start, end)
    named = typed_symbols(symbols or ())
    options: dict[str, list[Any]] = {
        "--from": [start],
        "--to": [end],
        "--model": models or [],
        "--refit": [refit],
        "--portfolio": portfolios or [],
    }
    words = [f"{option}={value}" for option, values in options.items() for value in values if value]

    def work(s: Session) -> None:
        chosen = list(s.settings.choose_models(models or ()))
        steps.track(s, named, Picked(portfolios or (), with_members=not replace), fetch=True)
        reach = max(start, (end or start) - _LONG_WEEKEND)
        _task(steps.fetch, s, chosen, unless_they_reach=reach)
        _for_portfolios(portfolio_steps.fetch_rates, s, reach)
        _task(steps.encode, s)
        resumed = unfinished_attempts(s.con, s.run.run_id)
        _fit(s, Backfill(start, end, refit, replace, resumed), chosen)
        for step in (*steps.TO_PUBLISH, steps.report):
            _task(step, s)

    return _run("backfill", named + words + ["--replace"] * replace, work)


def _task(step: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    """Run a step as a Prefect task. Its arguments are closed over, or Prefect would hash and walk them."""
    name = step.__name__.replace("_", " ")
    task(name=name, cache_policy=NO_CACHE, persist_result=False)(lambda: step(*args, **kwargs))()


def _for_portfolios(step: Callable[..., None], s: Session, *args: Any) -> None:
    if portfolio_steps.books(s):
        _task(step, s, *args)


def _fit(s: Session, request: Request, models: Sequence[str] = ()) -> None:
    _for_portfolios(portfolio_steps.settle_portfolios, s)
    _task(steps.fit, s, request, models)
    _for_portfolios(portfolio_steps.value_portfolios, s)


def _end_night(s: Session) -> None:
    """The heartbeat stands for the whole warehouse, so a run of a few symbols gives none."""
    note_night(s.home, s.run.symbols)
    if set(tracked(s.con)) <= set(s.run.symbols) and not set(s.run.symbols) <= s.run.failed.keys():
        beat(s.home, s.settings)


def _run(command: str, arguments: list[str], work: Callable[[Session], None]) -> Run:
    """Do the work in a session whose end, good or bad, is told to whoever listens."""
    check_platform()
    home = Home.find()
    if runner := os.environ.get(RUNNER_PID):
        die_with(int(runner))
        collect_garbage_seldom()

    def once() -> Run:
        with session(home, command, shlex.join(arguments)) as s:
            work(s)
            outcome_artifact(s)
            notify_outcome(s)
        return s.run

    try:
        with attempt(home, command):
            notify_killed(home)
            run = again_if_damaged(home, once)
    except BaseException as error:
        failure_artifact(command, describe(error))
        raise
    finally:
        if runner and (state := last_states(home).get(command)):
            when = datetime.fromisoformat(state["at"]).isoformat(timespec="seconds")
            print(when, command, state["status"], state["message"] or "", flush=True)
    if run.failed:
        raise SomeSymbolsFailed(run)
    return run
