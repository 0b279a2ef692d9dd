"""`regimes backfill`."""

from collections.abc import Sequence
from contextlib import nullcontext
from datetime import date

from flows.arguments import check_range, typed_symbols
from flows.attempts import attempt
from flows.cli import DONE
from flows.cli.conclusion import conclude
from flows.cli.running import as_typed, run_flow
from flows.cli.terminal import print_table
from flows.settings import load_settings
from flows.wording import some
from models.protocol import Refit
from tasks.engine.fill import dry_run
from tasks.engine.requests import Backfill
from tasks.engine.stages import Work
from warehouse.home import Home
from warehouse.store import scopes
from warehouse.store import symbols as symbol_list
from warehouse.tables import Connection
from warehouse.working import open_if_there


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
            with as_typed():
                chosen_models = list(settings.choose_models(models))
                chosen = scopes.choose(
                    con, named, scopes.Picked(portfolios, with_members=not replace), fetch=True
                )
            if dry:
                work = Work(settings.enabled_models, *chosen, chosen_models)
                _print_dry_run(con, work, Backfill(start, end, refit, replace))
                return DONE
    run = run_flow(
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
    return conclude(home, run)


def _print_dry_run(con: Connection, work: Work, request: Backfill) -> None:
    counts = dry_run(con, work, request)
    rows = ([name, f"{todo.fits:,}", f"{todo.rows:,}"] for name, todo in counts.items())
    print_table(["model", "fits", "symbol-days"], rows, numeric=[False, True, True])
    if bare := symbol_list.without_prices(con, work.symbols):
        print(f"\nNot counted, and fetched first: {some(bare)}")
    print("\nDry run: nothing was changed.")
