"""Setting a portfolio's members side by side, by when each of their bars was known."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from models.arrays import Dates, Floats, Ints
from models.bars import Bars, Need
from models.core.calendars import Calendar, latest_known
from models.core.history import MEMBERS, History, some_of
from models.panel import Panel

# A portfolio's rows wait this many sessions for late members, if those make up more than this share of it.
WAITED_SESSIONS, WAITED_SHARE = 2, 0.02
_OF_THE_DAY = ("open", "high", "low", "volume")


@dataclass(frozen=True)
class Holdings:
    """The `weights` (H, N) of `symbols` from each of H ascending `dates` on."""

    dates: Dates
    symbols: Sequence[str]
    weights: Floats

    def in_force(self, dates: Dates) -> Ints:
        return np.maximum(np.searchsorted(self.dates, dates, side="right") - 1, 0)

    def on(self, dates: Dates) -> Floats:
        return self.weights[self.in_force(dates)]


def align(
    members: Iterable[tuple[str, History[Bars]]],
    holdings: Holdings,
    calendar: Calendar,
    dates: Dates,
    periods_per_year: int,
    needs: Sequence[Need] = (),
    closes_only: bool = False,
) -> History[Panel]:
    """Lay out the `members` on the calendar's sessions in `dates`. They are read one at a time, to bound memory.

    A session is left out if no member traded that was held on it, so that a later purchase adds no earlier day.
    """
    closes, shape = calendar.closes(dates), (len(dates), len(holdings.symbols))
    columns = {symbol: at for at, symbol in enumerate(holdings.symbols)}
    of_the_day = () if closes_only else _OF_THE_DAY
    arrays = {name: np.full(shape, np.nan, order="F") for name in (*of_the_day, "close")}
    needed = {need: np.full(shape, np.nan, order="F") for need in needs}
    traded = np.zeros(shape, bool, order="F")
    due: dict[str | Need, dict[str, np.datetime64]] = {MEMBERS: {}, **{need: {} for need in needs}}
    for symbol, member in members:
        bars, column = member.data, columns[symbol]
        latest = latest_known(member.calendar.closes(bars.dates), closes)
        known, new = slice(np.searchsorted(latest, 0), None), np.diff(latest, prepend=-1) > 0
        traded[:, column], new_bars = new, latest[new]
        arrays["close"][known, column] = bars.close[latest[known]]
        for name in of_the_day:
            arrays[name][:, column][new] = getattr(bars, name)[new_bars]
        for need in needs:
            needed[need][known, column] = bars.needed[need][latest[known]]
        for awaited, times in due.items():
            complete = member.waits[awaited][0] if awaited in member.waits else len(bars)
            through = np.fmax(bars.dates[complete - 1 : complete], member.excused_through)
            times[symbol] = member.calendar.closes(member.calendar.session_after(through))[0]

    kept = np.flatnonzero((traded & (holdings.weights != 0)[holdings.in_force(dates)]).any(axis=1))
    # A slice copies nothing.
    days = slice(kept[0], kept[-1] + 1) if len(kept) and kept[-1] - kept[0] < len(kept) else kept
    bars_of_days: dict[str, Any] = dict.fromkeys(_OF_THE_DAY, np.broadcast_to(np.nan, (len(kept), shape[1])))
    bars_of_days |= {name: values[days] for name, values in arrays.items()}
    panel = Panel(
        dates[days],
        **bars_of_days,
        traded=traded[days],
        weights=holdings.on(dates[days]),
        symbols=tuple(holdings.symbols),
        periods_per_year=periods_per_year,
        closes_only=closes_only,
        needed={need: values[days] for need, values in needed.items()},
    )
    waits = {name: wait for name, times in due.items() if (wait := _wait(panel, closes[days], times))}
    # A late bar has no rows either, which is no second wait.
    return History(
        panel,
        calendar,
        {name: wait for name, wait in waits.items() if name == MEMBERS or wait != waits.get(MEMBERS)},
    )


def _wait(panel: Panel, closes: Dates, due: Mapping[str, np.datetime64]) -> tuple[int, str] | None:
    """A member that has been late for long is halted or delisted, and is not waited for."""
    lacking = np.array([np.searchsorted(closes, due[s]) if s in due else 0 for s in panel.symbols])
    for day in range(max(len(panel) - WAITED_SESSIONS, 0), len(panel)):
        sizes = np.abs(panel.weights[day])
        late = (lacking >= len(panel) - WAITED_SESSIONS) & (lacking <= day) & (sizes > 0)
        if sizes[late].sum() > WAITED_SHARE * sizes.sum():
            names = some_of(np.array(panel.symbols)[late].tolist())
            return day, f"waiting for {names} for {panel.dates[day]}"
    return None
