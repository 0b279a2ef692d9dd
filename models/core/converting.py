"""Counting a panel's members in one currency, at the rates that were known at each close."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import DAY, Floats
from models.core.calendars import Calendar, latest_known
from models.core.cleaning import clean
from models.core.covariates import CARRIED_SESSIONS, Covariate
from models.core.early_closes import has_early_close
from models.core.history import History, some_of
from models.core.quotes import Quotes
from models.panel import Panel


@dataclass(frozen=True)
class Conversion:
    """How the `members` that are quoted in `currency` are converted: by each pair to its power."""

    currency: str
    members: Sequence[str]
    powers: Mapping[str, int]


def rate_of(quotes: Quotes, calendar: Calendar) -> Covariate | None:
    """A pair's closes. One that was taken at the start of its day is known from then on."""
    quotes = quotes[quotes.usable]
    if not len(quotes):
        return None
    # Whether a close is early is judged from the bars before it, so any bar can stand in for the next.
    early = has_early_close(quotes[np.append(np.arange(len(quotes)), -1)])
    dates = np.append(quotes.dates, calendar.session_after(quotes.dates[-1:]))
    known_at = calendar.closes(dates) - early * (DAY - np.timedelta64(1, "s"))
    expires = calendar.closes(calendar.session_after(quotes.dates, CARRIED_SESSIONS))
    return Covariate(known_at[:-1], clean(quotes).bars.close, expires, is_series=False, awaited=known_at[-1])


def convert(
    history: History[Panel], conversions: Sequence[Conversion], rates: Mapping[str, Covariate | None]
) -> History[Panel]:
    """Multiply the panel's prices in place. A day on which a holding has no fresh rate is refused."""
    panel = history.data
    closes = history.calendar.closes(panel.dates)
    fx: dict[str, Floats] = {}
    for conversion in conversions:
        columns = np.flatnonzero(np.isin(panel.symbols, conversion.members))
        held = (panel.weights[:, columns] != 0).any(axis=1)
        product = np.ones(len(panel))
        for pair, power in conversion.powers.items():
            reason = (
                f"the rate {pair}, which converts {conversion.currency} for {some_of(conversion.members)},"
            )
            if not (rate := rates[pair]):
                product *= np.nan
                history = history.refusing(held, f"{reason} is not stored: fetch or import it")
                continue
            latest = latest_known(rate.known_at, closes)
            known = np.where((latest >= 0) & (rate.values[latest] > 0), rate.values[latest], np.nan)
            product *= known**power
            stale = held & ~(rate.at(closes) > 0)
            since = panel.dates[min(len(np.trim_zeros(~stale, "b")), len(panel) - 1)]
            history = history.refusing(stale, f"{reason} is stale on {since}: fetch or import newer bars")
            ready = rate.ready(closes)
            if held[ready:].any():
                history = history.waiting(ready, f"waiting for the rate {pair} for {panel.dates[ready]}")
        for prices in (
            (panel.close,) if panel.closes_only else (panel.open, panel.high, panel.low, panel.close)
        ):
            prices[:, columns] *= product[:, None]
        fx |= dict.fromkeys(conversion.members, product)
    return replace(history, data=replace(panel, fx=fx))
