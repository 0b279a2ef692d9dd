"""What a change to stored prices means for the record: what to log, and which days it falsifies."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from models.arrays import Bools, Dates
from tasks.prices.merging import Overlap, corrected, differ, slack
from tasks.prices.quotes import ADJ_CLOSE, CLOSE, VOLUME, Quotes
from tasks.prices.series import PRICE_COLUMNS


class Revision(NamedTuple):
    date: np.datetime64
    kind: str
    field: str
    old_value: float
    new_value: float


def first_change(change: Overlap) -> np.datetime64 | None:
    """The first bar that is added, removed or not exactly as it was."""
    dates = np.concatenate(
        [
            change.stored.dates[~change.stored_shared],
            change.incoming.dates[~change.incoming_shared],
            change.old.dates[differ(change.old.values, change.new.values, 0.0).any(axis=0)],
        ]
    )
    return dates.min() if len(dates) else None


def revisions(change: Overlap) -> Iterator[Revision]:
    """Corrected values, late bars and removed bars. Rescaling the whole history is none of them."""
    old, new = change.old, change.new
    for field, bar in zip(*np.nonzero(_corrections(change)), strict=True):
        yield Revision(
            old.dates[bar], "correction", PRICE_COLUMNS[field], old.values[field, bar], new.values[field, bar]
        )
    late = _late(change)
    for date, close in zip(late.dates, late.values[CLOSE], strict=True):
        yield Revision(date, "late", "close", np.nan, close)
    removed = change.stored[~change.stored_shared]
    for date, close in zip(removed.dates, removed.values[CLOSE], strict=True):
        yield Revision(date, "removed", "close", close, np.nan)


def falsified(change: Overlap) -> Dates:
    """The past days whose return or range is no longer what the models saw."""
    seen = Overlap(_shapes(change.stored), _shapes(change.incoming))
    both = change.old.usable & change.new.usable
    tolerance = slack(change.old.values[ADJ_CLOSE, both], change.new.values[ADJ_CLOSE, both])
    reshaped = differ(seen.old.values, seen.new.values, tolerance)
    # The first bar's return is lost or gained with the history before it, which is no correction.
    reshaped[ADJ_CLOSE] &= ~np.isnan(seen.old.values[ADJ_CLOSE] + seen.new.values[ADJ_CLOSE])
    removed = seen.stored.dates[~seen.stored_shared]
    if len(seen.old):
        removed = removed[removed > seen.old.dates[0]]
    return np.concatenate([seen.old.dates[reshaped[:VOLUME].any(axis=0)], removed, _late(change).dates])


def _corrections(change: Overlap) -> Bools:
    old, new = change.old.values, change.new.values
    changed = corrected(old, new)
    if not change.rescaled:
        return changed
    odd = changed & differ(old * change.factors(), new, slack(old, new))
    # Vendors round restated volumes, and some leave them alone.
    odd[VOLUME] = False
    # An adjustment that comes late moves every bar before some day. The last of them stands for all.
    moved = change.closes_differ
    odd[:VOLUME, :-1] |= changed[:VOLUME, :-1] & moved[:-1] & ~moved[1:]
    return odd


def _late(change: Overlap) -> Quotes:
    """The bars that become usable between the first and last that were."""
    known = change.stored.dates[change.stored.usable]
    bars = change.incoming[change.incoming.usable]
    if not len(known):
        return bars[:0]
    return bars[(bars.dates > known[0]) & (bars.dates < known[-1]) & ~np.isin(bars.dates, known)]


def _shapes(quotes: Quotes) -> Quotes:
    """Usable bars free of their basis: prices over the close, and the adjusted close over the one before."""
    quotes = quotes[quotes.usable]
    values = quotes.values / quotes.values[CLOSE]
    adjusted = quotes.values[ADJ_CLOSE]
    values[ADJ_CLOSE] = adjusted / np.concatenate(([np.nan], adjusted[:-1]))
    return Quotes(quotes.dates, values)
