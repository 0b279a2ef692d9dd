"""Bringing the report in a folder up to date with the warehouse."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path

from tasks.portfolios.standing import standing
from tasks.progress import Progress, silent
from tasks.report.names import INDEX, portfolio_page, symbol_page
from tasks.report.overview import overview
from tasks.report.portfolio_data import portfolio_data
from tasks.report.rendering import templates
from tasks.report.site import Site
from tasks.report.symbol_data import symbol_data
from warehouse.errors import InputError
from warehouse.store import portfolios
from warehouse.store.portfolios import MARKET
from warehouse.store.report import FOLDER, reading, records
from warehouse.store.symbols import not_known, tracked
from warehouse.tables import Connection

_PACKAGE = Path(__file__).parent


def write_report(
    con: Connection,
    out: Path,
    symbols: Sequence[str] | None = None,
    *,
    changed: Collection[str] | None = None,
    progress: Progress = silent,
) -> Path:
    """Write the overview and a page for each symbol and portfolio, and give the overview's path.

    Parameters
    ----------
    con
        The warehouse, which is only read. It is left with the memory limit of a working database.
    out
        The folder. Files in it that the report did not write are never replaced or removed.
    symbols
        Those to show; by default all that are tracked, and the portfolios. Other pages are removed.
    changed
        If given, a symbol's page is kept unless it is among these or another version of the report wrote it.
    """
    shown = _known(con, symbols)
    # A selection is made to be passed on, so it tells nothing of the user's portfolios.
    books = [] if symbols else [name for name in portfolios.names(con) if name != MARKET]
    pages = {symbol: symbol_page(symbol) for symbol in shown} | {name: portfolio_page(name) for name in books}
    assets = _assets()
    site = Site(out, _version())
    current = site.claim([INDEX, *assets, *pages.values()])
    due = [symbol for symbol in shown if changed is None or symbol in changed or pages[symbol] not in current]

    for name in assets.keys() - current:
        site.write(name, assets[name].read_text("utf-8"))
    with reading(con, shown) as reader:
        _write_pages(site, reader, pages, due, books, progress)
    site.remove_all_but([*assets, *pages.values()])
    return out / INDEX


def _write_pages(
    site: Site,
    con: Connection,
    pages: Mapping[str, str],
    due: Sequence[str],
    books: Sequence[str],
    progress: Progress,
) -> None:
    """Those of the `due` symbols and of all `books`, and last the overview that links to them."""
    template = templates(con, pages).get_template
    names = [*pages, MARKET]
    symbols = {row["symbol"]: row for row in records(con, "summaries")}
    portfolio_rows = {row["portfolio"]: row for row in records(con, "portfolios", names=[*books, MARKET])}
    problems = records(con, "problems", names=names)
    problems_of = defaultdict(list)
    for problem in problems:
        for name in problem["symbols"]:
            problems_of[name].append(problem)

    def write(name: str, kind: str, **variables: object) -> None:
        site.write(pages[name], template(kind).render(variables, problems=problems_of[name]))

    for done, (symbol, data) in enumerate(symbol_data(con, due), 1):
        write(symbol, "symbol.html", row=symbols[symbol], data=data)
        progress("Writing the report", done, len(due))
    lines = [(standing(con, name), portfolio_rows[name]) for name in books]
    for book, row in lines:
        figures = {} if book.lack else portfolio_data(con, book)
        write(book.name, "portfolio.html", book=book, row=row, symbols=symbols, **figures)
    text = template("overview.html").render(
        overview(con, list(symbols.values()), set(names)),
        market=portfolio_rows.get(MARKET),
        books=lines,
        problems=problems,
        problems_of=problems_of,
    )
    site.write(INDEX, text)


def _known(con: Connection, symbols: Sequence[str] | None) -> list[str]:
    if symbols is None:
        return tracked(con)
    if unknown := not_known(con, symbols):
        raise InputError(f"not in the warehouse: {', '.join(unknown[:5])}")
    return sorted(set(symbols))


def _assets() -> dict[str, Path]:
    plotly = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
    own = [path for path in (_PACKAGE / "assets").iterdir() if path.suffix in (".css", ".js")]
    return {f"assets/{path.name}": path for path in (plotly, *own)}


def _version() -> str:
    """A fingerprint of all that shapes a page, other than the data."""
    digest = hashlib.sha256(distribution("plotly").version.encode())
    for path in sorted([*_PACKAGE.rglob("*"), *FOLDER.rglob("*")]):
        if path.suffix in (".py", ".sql", ".html", ".css", ".js"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
