"""The steps that the flows and commands are made of, each on an open session. None of them knows Prefect."""

import logging
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from datetime import date

from flows.session import Session
from flows.workers import pool_of
from tasks.engine import catalog
from tasks.engine.fill import Filled, fill
from tasks.engine.requests import Nightly, Request
from tasks.engine.stages import Work
from tasks.portfolios import market
from tasks.progress import Progress, silent
from tasks.runs import close_row
from warehouse.errors import describe
from warehouse.publish import publish as publish_file
from warehouse.store import scopes, series, work_queue
from warehouse.store import symbols as symbol_list
from warehouse.store.portfolios import MARKET
from warehouse.store.summaries import summarise_pending

log = logging.getLogger("regimes")

# Flow parameters travel to the Prefect server, so the command line hands over its progress bars here.
progress: ContextVar[Progress] = ContextVar("progress", default=silent)

Meanwhile = Callable[[Sequence[str]], None]


def track(s: Session, named: Sequence[str], picked: scopes.Picked, fetch: bool, reload: bool = False) -> None:
    """Settle the run's symbols, series and portfolios. New symbols are tracked from now on."""
    s.run.symbols, s.run.portfolios = scopes.choose(s.con, named, picked, fetch, reload)
    s.run.series = [name for name in series.fetched(s.con) if name in named or not (named or picked.names)]
    symbol_list.add(s.con, s.run.symbols)
    register_models(s)


def register_models(s: Session) -> None:
    catalog.register(s.con, s.settings.enabled_models, s.settings.headline, s.settings.forecaster)


def fetch(
    s: Session,
    models: Sequence[str] = (),
    unless_they_reach: date | None = None,
    reload: bool = False,
    meanwhile: Meanwhile | None = None,
) -> None:
    """Fetch the run's symbols and series, and those that the `models`, or else all, read."""
    covariates = _covariates(s, models)
    fetch_symbols(s, [*s.run.symbols, *s.run.series], covariates, unless_they_reach, reload, meanwhile)
    for name in symbol_list.fetched_by_source(s.con, covariates).get("yahoo", ()):
        if name.isalnum() and symbol_list.without_prices(s.con, [name]):
            log.info("Yahoo gave no %s. If it is FRED's: regimes add %s --source fred", name, name)


def fetch_symbols(
    s: Session,
    own: Sequence[str],
    others: Sequence[str],
    unless_they_reach: date | None,
    reload: bool = False,
    meanwhile: Meanwhile | None = None,
) -> None:
    """The `others` are only read, so they come first and are not tracked."""
    symbol_list.add(s.con, others, track=False)
    wanted = sorted({*own, *others})
    if unless_they_reach:
        wanted = symbol_list.without_prices(s.con, wanted, since=unless_they_reach)
    from tasks.sources.fetch import fetch_prices

    fetched = fetch_prices(
        s.con,
        wanted,
        s.run.run_id,
        s.settings.sources,
        s.home.private,
        first=others,
        reload=own if reload else (),
        progress=progress.get(),
        meanwhile=meanwhile,
    )
    s.run.bars_written += fetched.bars_written
    s.run.failed |= fetched.failed


def fit_arrived(s: Session, request: Request, symbols: Sequence[str]) -> None:
    """Fit some of the run's symbols while the rest are still being fetched."""
    from tasks.prices.encode import encode_pending

    encode_pending(s.con, s.run.run_id)
    work = Work(s.settings.enabled_models, [symbol for symbol in symbols if symbol in s.run.symbols])
    _count(s, fill(s.con, work, request, s.run.run_id, pool_of(s.settings)))


def encode(s: Session) -> None:
    """Check new prices and encode them."""
    from tasks.prices.encode import encode_pending

    encode_pending(s.con, s.run.run_id, progress.get())


def check_freshness(s: Session) -> None:
    from tasks.prices.staleness import note_stale

    s.run.stale = note_stale(s.con, sorted({*s.run.symbols, *_covariates(s)}), s.run.run_id)


def fit(s: Session, request: Request, models: Sequence[str] = ()) -> None:
    """Fill the missing rows of the `models`, or else of all."""
    if MARKET in s.run.portfolios:
        in_run = s.run.symbols if isinstance(request, Nightly) else None
        if not market.keep_up(s.con, in_run):
            s.run.portfolios = [name for name in s.run.portfolios if name != MARKET]
    work = Work(s.settings.enabled_models, s.run.symbols, s.run.portfolios, models)
    filled = fill(s.con, work, request, s.run.run_id, pool_of(s.settings), progress.get())
    _count(s, filled)


def _count(s: Session, filled: Filled) -> None:
    s.run.fits += filled.fits
    s.run.rows_written += filled.rows
    s.run.failed = filled.failed | s.run.failed


def summarise(s: Session) -> None:
    """Bring the spells, the newest forecasts and the coverage up to date."""
    summarise_pending(s.con)


def evaluate(s: Session) -> None:
    """Score the record."""
    if work_queue.waiting(s.con, "evaluate"):
        from tasks.evaluate import evaluate_pending

        evaluate_pending(s.con, s.settings.enabled_models, progress.get())


def publish(s: Session) -> None:
    """Close the run's row, so that the published file holds it, and swap that file in."""
    work_queue.add(s.con, list(s.run.failed), "publish", "report")
    close_row(s.con, s.run, s.run.status, s.run.message)
    s.run.published = publish_file(s.con, s.home)


def report(s: Session) -> None:
    """Refresh the pages of the symbols that changed. The data is published by now, so this cannot fail a run."""
    changed = list(work_queue.waiting(s.con, "report"))
    if s.settings.report and (changed or not (s.home.report / "index.html").exists()):
        from tasks.report import write_report

        try:
            write_report(s.con, s.home.report, changed=changed, progress=progress.get())
        except Exception as error:
            log.warning("The report was not refreshed: %s", describe(error))
        else:
            work_queue.done(s.con, changed, "report")


def _covariates(s: Session, models: Sequence[str] = ()) -> list[str]:
    enabled = s.settings.enabled_models
    return catalog.other_symbols(catalog.with_needed(enabled, models or enabled))


# What every run does once its prices and rows are stored.
TO_PUBLISH = (summarise, evaluate, publish)
