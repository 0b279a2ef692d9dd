"""The commands and their options."""

import os
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Exit, Option, Typer

from flows.cli.logs import set_up_logging
from warehouse.errors import InputError
from warehouse.home import Home, check_platform

app = Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
portfolio_app = Typer(
    help="Your portfolios: their holdings and their risk.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(portfolio_app, name="portfolio")

_WRITING = ("demo", "run", "backfill", "import", "add", "remove", "serve")


@dataclass
class Options:
    home: Home = field(default_factory=Home.find)
    verbose: bool = False


options = Options()


def _set_verbose(verbose: bool) -> None:
    options.verbose |= verbose
    set_up_logging(options.verbose)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a date; write it as 2024-01-31") from None


Symbols = Annotated[list[str] | None, Argument(metavar="[SYMBOL]...", show_default=False)]
ListFile = Annotated[Path | None, Option("--file", "-f", help="A file that lists symbols.")]
Portfolios = Annotated[
    list[str] | None, Option(metavar="NAME", help="Only this portfolio and its members; may be repeated.")
]
DateFormat = Annotated[str | None, Option(help="Such as %d/%m/%Y, where the dates are ambiguous.")]
Decimal = Annotated[str | None, Option(help="The decimal mark, where the numbers are ambiguous.")]
Encoding = Annotated[str | None, Option(help="The text's encoding, if it is not recognised.")]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook.")]
Verbose = Annotated[
    bool, Option("--verbose", "-v", callback=_set_verbose, help="Show Prefect's logs, and tracebacks.")
]


@app.callback(invoke_without_command=True)
def start(
    context: Context,
    home: Annotated[
        Path | None, Option(help="The warehouse's folder. Default: REGIMES_HOME, else your data folder.")
    ] = None,
    demo: Annotated[bool, Option("--demo", help="Work on the warehouse that `regimes demo` made.")] = False,
    verbose: Verbose = False,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Nightly market regimes and forecasts in DuckDB. New here? Try `regimes demo`."""
    if version:
        from importlib.metadata import version as installed

        print(installed("regime-warehouse"))
        raise Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
        raise Exit
    if context.invoked_subcommand in _WRITING:
        check_platform()
    if demo or context.invoked_subcommand == "demo":
        os.environ.update(REGIMES_NOTIFY="", REGIMES_HEARTBEAT="")
    found = Home.find(home)
    if found.root.exists() and not found.root.is_dir():
        raise InputError(f"the home {found.root} is a file; name a folder")
    options.home = found.demo if demo and context.invoked_subcommand != "demo" else found


@app.command()
def demo(verbose: Verbose = False) -> int:
    """Run the whole nightly offline, on real index prices."""
    from flows.cli.demo import run_demo

    return run_demo(options.home)


@app.command()
def run(
    symbols: Symbols = None,
    portfolio: Portfolios = None,
    fetch: Annotated[bool, Option(help="Fetch new prices, or use the stored ones.")] = True,
    reload: Annotated[
        bool,
        Option(
            "--reload", help="Take the source's whole history, even where it disagrees with the stored one."
        ),
    ] = False,
    verbose: Verbose = False,
) -> int:
    """The nightly: fetch, fill missing days, refit, score, publish.

    A new symbol is tracked from then on. With no symbols, all tracked ones and all portfolios are run.
    """
    from flows.cli.running import run_nightly

    return run_nightly(options.home, symbols or [], portfolio or [], fetch, reload)


@app.command()
def backfill(
    start: Annotated[date, Option("--from", parser=_day, metavar="DATE", help="First day, as 2024-01-31.")],
    symbols: Symbols = None,
    end: Annotated[
        date | None, Option("--to", parser=_day, metavar="DATE", help="Last day. Default: the newest bar.")
    ] = None,
    portfolio: Portfolios = None,
    model: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this model; may be repeated.")
    ] = None,
    refit: Annotated[
        Literal["daily", "weekly", "monthly", "quarterly", "yearly"] | None,
        Option(help="How often to refit. Default: quarterly, and yearly for trees."),
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Redo stored rows too; those of nightlies are archived.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would be done.")] = False,
    verbose: Verbose = False,
) -> int:
    """Replay a range of days as it would have looked then."""
    from flows.cli.backfill import run_backfill

    return run_backfill(
        options.home, symbols or [], portfolio or [], model or [], start, end, refit, replace, dry_run
    )


@app.command("import")
def import_(
    files: Annotated[list[Path], Argument(metavar="FILE...", show_default=False)],
    symbol: Annotated[str | None, Option(help="Default: from the file's content, else its name.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace stored prices that disagree.")] = False,
    date_format: DateFormat = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    columns: Annotated[
        str | None,
        Option(
            metavar="NAMES", help="The columns in order, as date,open,high,low,close, in place of a header."
        ),
    ] = None,
    calendar: Annotated[str | None, Option(help="Trading calendar, such as XLON or 24/7.")] = None,
    series: Annotated[
        bool, Option("--series", help="The values are no prices, but a rate, spread or macro figure.")
    ] = False,
    lag: Annotated[
        int | None,
        Option(
            min=0,
            max=3650,
            metavar="DAYS",
            help="How long after its date a value of the series was known. Needed unless it is daily.",
        ),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what was understood, and store nothing.")] = False,
) -> None:
    """Load daily prices, or other series, from CSV, Parquet or xlsx files."""
    from flows.cli.importing import import_files

    reading = {
        "symbol": symbol,
        "date_format": date_format,
        "decimal": decimal,
        "encoding": encoding,
        "sheet": sheet,
        "columns": columns,
        "calendar": calendar,
    }
    import_files(options.home, files, reading, replace=replace, as_series=series, lag=lag, dry=dry_run)


@app.command()
def add(
    symbols: Symbols = None,
    file: ListFile = None,
    source: Annotated[
        Literal["yahoo", "tiingo", "fred", "file"] | None,
        Option(
            help="Where they come from; `fred` has series, and `file` is never fetched. New symbols: yahoo."
        ),
    ] = None,
) -> None:
    """Track symbols; the next run fetches them."""
    from flows.cli.editing import add_symbols

    add_symbols(options.home, symbols or [], file, source)


@app.command()
def remove(
    symbols: Symbols = None,
    file: ListFile = None,
    purge: Annotated[bool, Option("--purge", help="Delete their prices, regimes and forecasts too.")] = False,
) -> None:
    """Stop tracking symbols. Their rows stay unless --purge."""
    from flows.cli.editing import remove_symbols

    remove_symbols(options.home, symbols or [], file, purge)


@portfolio_app.command("set")
def portfolio_set(
    name: Annotated[str, Argument(metavar="NAME", show_default=False)],
    file: Annotated[Path, Argument(metavar="FILE", show_default=False)],
    day: Annotated[
        date | None,
        Option("--date", parser=_day, metavar="DATE", help="First day of these holdings. Default: today."),
    ] = None,
    currency: Annotated[
        str | None, Option(help="Count its risk in this. Default: that of its values, or of most members.")
    ] = None,
    date_format: DateFormat = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Set holdings from a file that has symbol and one of weight, value or quantity, and perhaps date."""
    from flows.cli.portfolio import set_holdings

    check_platform()
    reading = {"date_format": date_format, "decimal": decimal, "encoding": encoding, "sheet": sheet}
    set_holdings(options.home, name, file, day, currency, reading)


@portfolio_app.command("show")
def portfolio_show(
    name: Annotated[str | None, Argument(metavar="[NAME]", show_default=False)] = None,
) -> None:
    """Risk, contributions, regime and stress tests. Without a name, a line for each portfolio."""
    from flows.cli.portfolio_risk import show

    show(options.home, name)


@portfolio_app.command("remove")
def portfolio_remove(
    name: Annotated[str, Argument(metavar="NAME", show_default=False)],
    purge: Annotated[bool, Option("--purge", help="Delete its holdings and risk too.")] = False,
) -> None:
    """Stop keeping a portfolio up. Its rows stay unless --purge, and its members stay tracked."""
    from flows.cli.portfolio import remove_portfolio

    check_platform()
    remove_portfolio(options.home, name, purge)


@app.command()
def serve(verbose: Verbose = False) -> None:
    """Run the nightly on its schedule, with the Prefect UI."""
    from flows.cli.serve import serve

    serve(options.home)


@app.command()
def report(
    symbols: Symbols = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: `report` in the home folder.")] = None,
) -> None:
    """Write the HTML report, for all tracked symbols or those named."""
    from flows.cli.report import write

    write(options.home, symbols or [], out)


@app.command()
def sql(
    query: Annotated[str | None, Argument(show_default=False)] = None,
    format: Annotated[Literal["table", "csv", "json"], Option(help="How to print the answer.")] = "table",
    file: Annotated[Path | None, Option("--file", "-f", help="Read the query from a file.")] = None,
    attach: Annotated[
        list[Path] | None, Option(help="Your own DuckDB file, readable under its name: mine.duckdb as mine.")
    ] = None,
) -> None:
    """Query the warehouse, read-only. Interactive without a query."""
    from flows.cli.sql import run_sql

    run_sql(options.home, query, file, format, attach or [])


@app.command()
def status() -> int:
    """Last run, current regimes and open problems. Exits 1 when stale, overdue or failed."""
    from flows.cli.status import show_status

    return show_status(options.home)


@app.command()
def notify() -> int:
    """Send a test message to the `notify` target."""
    from flows.cli.notify import send_test

    return send_test(options.home)
