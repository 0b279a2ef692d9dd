"""The names of the report's pages, relative to its folder."""

import hashlib
import re

INDEX = "index.html"

_PLAIN = re.compile(r"[A-Z0-9]{1,24}")
# Windows takes the first of these for devices, and a web server the last for the folder's own page.
_RESERVED = re.compile(r"CON|PRN|AUX|NUL|COM\d|LPT\d|INDEX")


def page_name(symbol: str) -> str:
    """A name that needs no quoting in a link, and differs from other symbols' on any disk."""
    if _PLAIN.fullmatch(symbol) and not _RESERVED.fullmatch(symbol):
        return f"symbols/{symbol}.html"
    words = "-".join(_PLAIN.findall(symbol.upper()))[:24] or "symbol"
    return f"symbols/{words}-{hashlib.sha256(symbol.encode()).hexdigest()[:10]}.html"
