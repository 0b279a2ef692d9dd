"""The whole product through its command line, on resampled prices.

Usage: python -m benchmarks.nightly PRICES_FILE [SCENARIO...]
"""

import argparse
import shutil
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import plain_stack
from benchmarks.ageing import add_five_years_of_nights
from benchmarks.bench import Bench, Figures
from benchmarks.commands import PROGRAM, regimes, serving
from benchmarks.queries import queries
from benchmarks.universe import resampled
from tests.yahoo.fixture import redirected_yahoo

SYMBOLS, FEW_SYMBOLS = 500, 30
NO_HISTORY = {"REGIMES_HISTORY_YEARS": "0"}


def start(bench: Bench) -> Figures:
    """First use, the demo and the light commands."""
    cache = {"NUMBA_CACHE_DIR": str(bench.home("numba"))}
    yield "Demo, compiling", regimes(bench.home("demo"), "demo", **cache)
    home = bench.home("demo")
    yield "Demo, compiled", regimes(home, "demo", **cache)
    for arguments in (["--help"], ["sql", "FROM current_regimes"], ["report"]):
        times = [regimes(home, "--demo", *arguments).seconds for _ in range(5)]
        yield f"`regimes {arguments[0]}`", f"{statistics.median(times):.2f} s"


def few(bench: Bench) -> Figures:
    """30 symbols with no `serve` up. The programs take turns, night by night."""
    histories, nights = bench.files(FEW_SYMBOLS, held_back=5)
    homes = {name: bench.home(f"few_{name}") for name in bench.programs}
    for name, program in bench.programs.items():
        regimes(bench.home("demo"), "demo", program=program)  # compiles
        regimes(homes[name], "import", *histories, program=program)
        yield (
            f"First run, 30 symbols, five years replayed: {name}",
            regimes(homes[name], "run", program=program),
        )
    times: dict[str, list[float]] = {name: [] for name in homes}
    for night in nights:
        for name, program in bench.programs.items():
            regimes(homes[name], "import", night, program=program)
            times[name].append(regimes(homes[name], "run", program=program).seconds)
    for name, seconds in times.items():
        yield f"Nightly, 30 symbols, median of five: {name}", f"{statistics.median(seconds):.1f} s"


def nightly(bench: Bench) -> Figures:
    """500 symbols with no stored history, beside the plain stack."""
    some = list(resampled(bench.prices, FEW_SYMBOLS))
    plain, equal = (
        SYMBOLS * plain_stack.seconds_a_symbol(some, ensembles)
        for ensembles in (plain_stack.their_ensembles(), plain_stack.our_ensembles())
    )
    yield "Plain stack, scaled from 30 symbols; and with our ensembles", f"{plain:.0f} s; {equal:.0f} s"
    home, (histories, nights) = bench.home("nightly"), bench.files(SYMBOLS, held_back=4)
    yield "Importing 500 files", regimes(home, "import", *histories)
    yield "First nightly, 500 symbols", regimes(home, "run", **NO_HISTORY)
    for night in nights[:-1]:
        regimes(home, "import", night)
        cost = regimes(home, "run")
        ratios = f"{plain / cost.seconds:.1f} and {equal / cost.seconds:.1f} times faster"
        yield "Nightly, 500 symbols, one new bar", f"{cost}; {ratios}"
    regimes(home, "import", nights[-1])
    with serving(home) as seconds:
        yield "The same as a deployment", f"{seconds:.1f} s"
        yield "Nothing new, `serve` up", regimes(home, "run")


def fetching(bench: Bench) -> Figures:
    """A whole night at Yahoo's usual pace, from the tests' stand-in for it on this machine."""
    home, prices = bench.home("fetching"), list(resampled(bench.prices, SYMBOLS))
    with redirected_yahoo() as yahoo:
        listings = {bars["symbol"][0]: yahoo.list(bars["symbol"][0], bars[:-1]) for bars in prices}
        regimes(home, "run", *listings, **NO_HISTORY, REGIMES_SOURCES__YAHOO__REQUESTS_PER_SECOND="1000")
        for listing, bars in zip(listings.values(), prices, strict=True):
            listing.prices = bars
        yield "Nightly, 500 symbols, with fetching", regimes(home, "run")


def book(bench: Bench) -> Figures:
    """The same nights for 500 symbols, without and with a book that holds them all and has five years of rows."""
    home, (histories, nights) = bench.home("book"), bench.files(SYMBOLS, held_back=3)
    regimes(home, "import", *histories)
    regimes(home, "run", **NO_HISTORY)
    holdings = bench.folder / "holdings.csv"
    pd.DataFrame({"symbol": [path.stem for path in histories], "quantity": 100}).to_csv(holdings, index=False)
    regimes(home, "portfolio", "set", "book", holdings, "--date", "2023-01-03")
    models = [f"--model={name}" for name in ("correlated", "riskmetrics", "historical", "portfolio_hmm")]
    yield (
        "A book of 500, five years replayed with its members' regimes",
        regimes(home, "backfill", "--portfolio", "book", "--from", "2019-01-01", *models),
    )
    without = Path(shutil.copytree(home, bench.home("no_book")))
    regimes(without, "portfolio", "remove", "book")
    # The difference is small beside the noise of one night, so they take turns.
    for night in nights:
        for work, folder in (("Nightly without the book", without), ("Nightly with the book", home)):
            regimes(folder, "import", night)
            yield work, regimes(folder, "run")


def history(bench: Bench) -> Figures:
    """500 symbols with five years stored, and then with five more of nightlies."""
    histories, nights = bench.files(SYMBOLS, held_back=4)
    for name, program in bench.programs.items():
        home = bench.home(f"history_{name}")
        regimes(home, "import", *histories, program=program)
        yield f"First run, 500 symbols, five years replayed: {name}", regimes(home, "run", program=program)
        for night in nights[:2]:
            yield f"Nightly with five years stored: {name}", _night(home, night, program)
    home = bench.folder / "history_this"
    yield "`regimes report`, 500 symbols", regimes(home, "report")
    aged = Path(shutil.copytree(home, bench.home("aged")))
    add_five_years_of_nights(aged)
    yield "Compacting it, and scoring ten years afresh", regimes(aged, "run")
    for night in nights[2:]:
        yield "Nightly after five years of them", _night(aged, night)


def _night(home: Path, bars: Path, program: Path = PROGRAM) -> str:
    regimes(home, "import", bars, program=program)
    cost = regimes(home, "run", program=program)
    return f"{cost}; the file is {(home / 'market.duckdb').stat().st_size / 1e9:.2f} GB"


def large(bench: Bench) -> Figures:
    """5,000 symbols, to compare with the first nightly of 500."""
    home, histories = bench.home("large"), bench.files(10 * SYMBOLS)[0]
    for at in range(0, len(histories), 1000):
        regimes(home, "import", *histories[at : at + 1000])
    yield "First nightly, 5,000 symbols", regimes(home, "run", **NO_HISTORY)


def main() -> None:
    steps = start, few, nightly, fetching, book, history, queries, large
    scenarios = {scenario.__name__: scenario for scenario in steps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices", type=Path, help="Parquet with the columns of the prices table")
    parser.add_argument(
        "scenarios",
        nargs="*",
        default=list(scenarios),
        help=", ".join(scenarios),
    )
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the warehouses")
    parser.add_argument("--beside", type=Path, help="another release's `regimes`, for `few` and `history`")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        programs = {"this": PROGRAM} | ({"other": options.beside} if options.beside else {})
        bench = Bench(options.prices, options.keep or Path(scratch), programs)
        bench.folder.mkdir(parents=True, exist_ok=True)
        print("| Work | Measured |\n|---|---|")
        for name in options.scenarios:
            for work, figure in scenarios[name](bench):
                print(f"| {work} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
