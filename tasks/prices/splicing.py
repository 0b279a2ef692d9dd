"""Whether a file's prices may join the stored ones."""

import numpy as np

from models.arrays import Bools
from models.core.quotes import ADJ_CLOSE, CLOSE, PRICE_COLUMNS, VOLUME, Quotes
from tasks.prices.merging import Overlap, differ, extend
from warehouse.errors import InputError

# A move where the two meet is a change of basis if it is at least a 3-for-2 split and this many deviations.
SEAM_MOVE = np.log(1.45)
SEAM_DEVIATIONS = 5
# Adjusted closes in files are rounded, so their ratio to the close is only this exact.
ADJUSTMENT_TOLERANCE = 2e-3


def splice(symbol: str, stored: Quotes, incoming: Quotes, replace: bool) -> Quotes:
    """The symbol's bars after the import: both sets if they share a basis, and else the file's alone."""
    if not len(stored):
        return incoming
    overlap = _without_rounding(Overlap(stored, incoming))
    old, new = overlap.old, overlap.new
    conflicts = _conflicts(overlap)
    if conflicts.any() and not replace:
        bar = int(conflicts.any(axis=0).argmax())
        field = CLOSE if conflicts[CLOSE, bar] else int(conflicts[:, bar].argmax())
        raise InputError(
            f"{symbol}: the file disagrees with stored prices on {conflicts.any(axis=0).sum()} of {len(old)} "
            f"shared days ({PRICE_COLUMNS[field]} of {old.dates[bar]} is {new.values[field, bar]:g}, "
            f"stored {old.values[field, bar]:g}); pass --replace to take the file's"
        )
    if not replace:
        # Vendors count volume differently, which is no reason to refuse a file or to change stored bars.
        overlap.incoming.values[VOLUME, overlap.incoming_shared] = np.where(
            np.isnan(old.values[VOLUME]), new.values[VOLUME], np.nan
        )
        overlap = Overlap(stored, overlap.incoming)
    if _rebased(overlap):
        return incoming
    merged = extend(overlap)
    if len(old) and not overlap.closes_differ.any():
        return merged
    if (seam := _broken_seam(merged, incoming)) is None:
        return merged
    if replace:
        return incoming
    raise InputError(
        f"{symbol}: the file and the stored prices seem to be on different bases, as they do not join up "
        f"on {seam}; use a file that overlaps them, or pass --replace to keep only the file's"
    )


def disagrees(stored: Quotes, spliced: Quotes) -> bool:
    """Whether a splice has dropped a stored bar or changed a stored price."""
    overlap = Overlap(stored, spliced)
    return len(overlap.old) < len(stored) or bool(_conflicts(overlap).any())


def _conflicts(overlap: Overlap) -> Bools:
    old, new = overlap.old.values, overlap.new.values
    return (differ(old, new) & ~np.isnan(old + new))[:VOLUME]


def _without_rounding(overlap: Overlap) -> Overlap:
    """Take the stored price wherever the file has the same one, give or take rounding."""
    old, new = overlap.old.values, overlap.new.values
    same = ~differ(old, new) | (np.round(old, 2) == new) | (np.round(new, 2) == old)
    values = overlap.incoming.values.copy()
    values[:, overlap.incoming_shared] = np.where(same, old, new)
    return Overlap(overlap.stored, Quotes(overlap.incoming.dates, values))


def _rebased(overlap: Overlap) -> bool:
    """Whether the shared days show another basis, on the whole or next to stored bars that would stay."""
    moved, stored, shared = overlap.closes_differ, overlap.stored.dates, overlap.old.dates
    if len(moved) < 2:
        return False
    before, after = stored[0] < shared[0] and moved[:2].all(), stored[-1] > shared[-1] and moved[-2:].all()
    return bool(moved.mean() > 0.5 or before or after)


def _broken_seam(merged: Quotes, incoming: Quotes) -> np.datetime64 | None:
    """The first day on which a bar from one source cannot follow a bar from the other."""
    bars = merged[merged.usable]
    from_file = np.isin(bars.dates, incoming.dates)
    seams = from_file[1:] != from_file[:-1]
    moves = np.abs(np.diff(np.log(bars.values[ADJ_CLOSE])))
    # Half of a normal variable's sizes are under 0.6745 deviations.
    deviation = np.median(moves[~seams]) / 0.6745 if (~seams).any() else 0.0
    weekdays = np.maximum(np.busday_count(bars.dates[:-1], bars.dates[1:]), 1)
    jumps = (moves > SEAM_MOVE) & (moves > SEAM_DEVIATIONS * deviation * np.sqrt(weekdays))
    # Dividends only ever bring the adjusted close nearer to the close as time goes on.
    adjustment = np.log(bars.values[ADJ_CLOSE] / bars.values[CLOSE])
    broken = seams & (jumps | (np.diff(adjustment) < -ADJUSTMENT_TOLERANCE))
    return bars.dates[1:][broken][0] if broken.any() else None
