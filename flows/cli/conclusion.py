"""What a command prints once its flow has run."""

import sys
from collections.abc import Sequence

from flows.cli import DONE, SOME_FAILED
from flows.cli.portfolio_risk import print_portfolios
from flows.cli.summary import (
    failure_lines,
    print_forecasts,
    print_market,
    print_problems,
    print_regimes,
)
from flows.settings import load_settings
from flows.wording import count, some
from tasks.runs import Run
from warehouse.home import Home
from warehouse.published import open_published
from warehouse.store.portfolios import MARKET
from warehouse.store.problems import open_problems


def print_work(home: Home, run: Run, seconds: float) -> None:
    if run.command == "run":
        with open_published(home) as con:
            print_market(con)
    work = {"new bar": run.bars_written, "fit": run.fits, "row": run.rows_written}
    done = ", ".join(count(number, noun) for noun, number in work.items() if number)
    done = done or ("nothing new to fit; published what was waiting" if run.published else "nothing new")
    sizes = {"symbol": len(run.symbols), "portfolio": len(_books(run))}
    scope = " and ".join(count(number, noun) for noun, number in sizes.items() if number)
    scope = scope or some(run.series) or MARKET
    print(f"{scope}: {done} ({seconds:.0f} s)")


def _books(run: Run) -> list[str]:
    return [name for name in run.portfolios if name != MARKET]


def conclude(home: Home, run: Run, suggestions: Sequence[str] = ()) -> int:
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
