"""What a reply from Yahoo does to a symbol's stored prices."""

import math
from dataclasses import dataclass

from tasks.prices.actions import Actions
from tasks.prices.calendars import Calendar
from tasks.prices.merging import TOLERANCE, Overlap, extend, restate
from tasks.prices.quotes import Quotes
from tasks.prices.writing import Update
from tasks.yahoo.client import FetchError, Reply, Trouble

# A reload may lack this share of the stored bars, or this many, and still be believed.
LACKING_SHARE = 0.05
LACKING_BARS = 5


@dataclass(frozen=True)
class Stored:
    """A symbol's actions, and its bars from the first that was asked for."""

    quotes: Quotes
    actions: Actions


def needs_reload(stored: Stored, reply: Reply) -> bool:
    """Whether recent bars show, or cannot rule out, that the history before them has changed."""
    overlap = Overlap(stored.quotes, reply.quotes)
    return not len(overlap.old) or bool(overlap.closes_differ.any()) or _has_new_action(stored, reply)


def update(stored: Stored, reply: Reply, calendar: Calendar) -> Update:
    """Raises `FetchError` for a reload that lacks too much. No stored bar is ever dropped."""
    incoming = reply.finished(calendar)
    if not len(stored.quotes):
        if not len(incoming):
            raise FetchError(Trouble.NO_PRICES, "Yahoo has no finished bar for it yet")
        return Update(stored.quotes, incoming, stored.actions, reply.actions)
    if not reply.whole:
        quotes = extend(Overlap(stored.quotes, incoming.since(stored.quotes.dates[0])))
        return Update(stored.quotes, quotes, stored.actions, stored.actions)

    overlap = Overlap(stored.quotes, incoming)
    shared, total = len(overlap.old), len(stored.quotes)
    if not shared or total - shared > max(LACKING_SHARE * total, LACKING_BARS):
        raise FetchError(
            Trouble.NO_PRICES,
            f"Yahoo's history has only {shared} of the {total} stored bars, so they are kept as they were; "
            "to start afresh, remove the symbol with --purge",
        )
    quotes = restate(overlap) if overlap.rescaled or _has_new_action(stored, reply) else extend(overlap)
    earlier = {key: value for key, value in stored.actions.items() if key[0] < incoming.dates[0].item()}
    return Update(stored.quotes, quotes, stored.actions, {**earlier, **reply.actions})


def _has_new_action(stored: Stored, reply: Reply) -> bool:
    return any(
        not math.isclose(value, stored.actions.get(key, 0.0), rel_tol=TOLERANCE)
        for key, value in reply.actions.items()
    )
