"""The names of the report's pages, relative to its folder."""

import hashlib
import re

INDEX = "index.html"

_WORD = re.compile(r"[A-Za-z0-9]{1,24}")
# Windows takes the first of these for devices, and a web server the last for the folder's own page.
_RESERVED = re.compile(r"CON|PRN|AUX|NUL|COM\d|LPT\d|INDEX", re.IGNORECASE)


def symbol_page(symbol: str) -> str:
    return f"symbols/{_stem(symbol, symbol.upper())}.html"


def portfolio_page(portfolio: str) -> str:
    return f"portfolios/{_stem(portfolio, portfolio.lower())}.html"


def _stem(name: str, in_one_case: str) -> str:
    """It needs no quoting in a link, and differs from that of any other name even on a disk that ignores case."""
    if name == in_one_case and _WORD.fullmatch(name) and not _RESERVED.fullmatch(name):
        return name
    words = "-".join(_WORD.findall(in_one_case))[:24] or "symbol"
    return f"{words}-{hashlib.sha256(name.encode()).hexdigest()[:10]}"
