"""One request through yfinance: its reply in our terms, or why there is none."""

from __future__ import annotations

import logging
import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tasks.prices import clock
from tasks.prices.actions import Actions
from tasks.prices.calendars import ALWAYS_OPEN, NEW_YORK, WEEKDAYS, Calendar
from tasks.prices.markets import calendar_of_symbol
from tasks.prices.quotes import Quotes
from tasks.prices.series import PRICE_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

# Seconds to connect, and then to read.
TIMEOUT = (3.0, 12.0)
# Quotes are delayed and closing auctions run late, so a bar still moves for this long after the close.
SETTLING = np.timedelta64(20, "m")


class Trouble(Enum):
    UNKNOWN_SYMBOL = auto()
    # Yahoo has no bars, or has a fault that yfinance reports in the same way.
    NO_PRICES = auto()
    RATE_LIMIT = auto()
    BAD_REPLY = auto()
    NO_REPLY = auto()


class FetchError(Exception):
    """A request failed. The message is the one line that users read."""

    def __init__(self, trouble: Trouble, reason: str) -> None:
        super().__init__(" ".join(reason.split())[:200])
        self.trouble = trouble


@dataclass(frozen=True)
class Reply:
    """What Yahoo said of a symbol at `asked_at`. Its newest bar may still be moving."""

    quotes: Quotes
    actions: Actions
    calendar: str
    currency: str | None
    asked_at: np.datetime64
    whole: bool

    def finished(self, calendar: Calendar) -> Quotes:
        return self.quotes[calendar.closes(self.quotes.dates) + SETTLING <= self.asked_at]


def prepare(cache_dir: Path) -> None:
    """Make yfinance raise its errors, log nothing, and keep its caches in `cache_dir`."""
    import yfinance

    yfinance.config.debug.hide_exceptions = False
    logging.getLogger("yfinance").setLevel(logging.CRITICAL)
    cache_dir.mkdir(parents=True, exist_ok=True)
    # A damaged cache would fail every symbol, night after night.
    for path in cache_dir.glob("*.db"):
        if not _is_sound(path):
            for part in cache_dir.glob(f"{path.name}*"):
                part.unlink()
    yfinance.set_tz_cache_location(str(cache_dir))


def forget_replies() -> None:
    """yfinance remembers failed replies too, and would answer a retry from memory."""
    from yfinance.data import YfData

    YfData.cache_get.cache_clear()


def check_symbol(symbol: str) -> None:
    # yfinance puts the symbol into the address as it is, where these would ask for something else.
    if re.search(r"[/\\?#%\s]", symbol):
        raise FetchError(Trouble.UNKNOWN_SYMBOL, "Yahoo's symbols have no spaces and none of / \\ ? # %")


def download(symbol: str, start: np.datetime64 | None) -> Reply:
    """Ask for the bars from `start`, or for all. Raises `FetchError`."""
    import yfinance

    asked_at = clock.now()
    span = {"period": "max"} if start is None else {"start": str(start)}
    try:
        ticker = yfinance.Ticker(symbol)
        frame = ticker.history(**span, auto_adjust=False, actions=True, repair=False, timeout=TIMEOUT)
        if frame.empty:
            raise yfinance.exceptions.YFPricesMissingError(symbol, "")
        meta = ticker.get_history_metadata()
        dates = frame.index.tz_localize(None).to_numpy("datetime64[D]")
        quotes = Quotes.from_columns(dates, [frame[name.replace("_", " ").title()] for name in PRICE_COLUMNS])
        quotes = quotes[quotes.dates < _first_open_day(meta, asked_at)]
        calendar = _calendar(symbol, meta)
        return Reply(quotes, _actions(dates, frame), calendar, meta.get("currency"), asked_at, start is None)
    except Exception as error:
        raise _explained(error) from error


def _is_sound(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database)) as con:
            return bool(con.execute("PRAGMA quick_check").fetchone()[0] == "ok")
    except sqlite3.DatabaseError:
        return False


def _actions(dates: np.ndarray, frame: pd.DataFrame) -> Actions:
    cash = sum(frame[name].to_numpy(float) for name in ("Dividends", "Capital Gains") if name in frame)
    amounts = {"dividend": np.asarray(cash), "split": frame["Stock Splits"].to_numpy(float)}
    return {
        (dates[day].item(), kind): float(values[day])
        for kind, values in amounts.items()
        for day in np.flatnonzero(values > 0)
    }


def _session(meta: Mapping[str, Any]) -> Mapping[str, pd.Timestamp] | None:
    """The start and end of the session that is on, or else of the last or next."""
    return meta.get("currentTradingPeriod", {}).get("regular")


def _first_open_day(meta: Mapping[str, Any], now: np.datetime64) -> np.datetime64:
    """Bars from this day on are unfinished by Yahoo's own account, whatever our calendar says."""
    session = _session(meta)
    if session and session["end"].to_datetime64() > now:
        return np.datetime64(session["start"].date())
    return now.astype("datetime64[D]") + 2


def _calendar(symbol: str, meta: Mapping[str, Any]) -> str:
    """The kind of instrument comes first, since a symbol with no suffix need not be a US listing."""
    kind, zone = meta["instrumentType"], meta["exchangeTimezoneName"]
    if kind in ("CRYPTOCURRENCY", "CURRENCY"):
        return WEEKDAYS if kind == "CURRENCY" else ALWAYS_OPEN
    if named := calendar_of_symbol(symbol):
        return named
    if kind != "FUTURE" and zone in ("America/New_York", "America/Chicago"):
        return NEW_YORK
    session = _session(meta)
    return f"{zone} {session['end']:%H:%M}" if session else WEEKDAYS


def _explained(error: Exception) -> FetchError:
    from curl_cffi.requests.exceptions import ConnectionError, ProxyError, Timeout
    from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

    if isinstance(error, YFRateLimitError):
        return FetchError(Trouble.RATE_LIMIT, "Yahoo's rate limit was reached; the next run tries again")
    if isinstance(error, Timeout):
        return FetchError(Trouble.NO_REPLY, "the request timed out")
    if isinstance(error, ConnectionError | ProxyError):
        return FetchError(
            Trouble.NO_REPLY, f"the connection failed ({type(error).__name__}, curl error {error.code:d})"
        )
    if not isinstance(error, YFTickerMissingError):
        return FetchError(Trouble.BAD_REPLY, f"Yahoo sent no usable reply ({type(error).__name__}: {error})")
    # yfinance says "possibly delisted" of a server error too, so only Yahoo's own words are passed on.
    if said := getattr(error, "yahoo_reason", None):
        trouble = Trouble.UNKNOWN_SYMBOL if said.startswith("No data found") else Trouble.NO_PRICES
        return FetchError(trouble, f"Yahoo says: {said}")
    return FetchError(Trouble.NO_PRICES, "Yahoo has no prices for it; check the symbol")
