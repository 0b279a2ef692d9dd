"""The quarterly rhythm of company news, read off the bars: no earnings calendar is needed.

Companies report on the same weekday, a whole number of 13-week quarters apart, give or take a week.
"""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Ints
from models.bars import Bars
from models.features import filled, trailing_max, weekdays

# Calendar days back, and the weight of what happened then.
YEARS_AGO = {364: 1.0, 728: 0.7, 1092: 0.5}
QUARTERS_AGO = {91: 1.0, 182: 1.0, 273: 0.8, 455: 0.5, 546: 0.5, 637: 0.4}
A_WEEK_OFF = {lag + slip: weight for lag, weight in (YEARS_AGO | QUARTERS_AGO).items() for slip in (-7, 7)}
# News within this many bars means that the quarter's report is already out.
QUIET_BARS = 30
# Looking further ahead than the shortest lag would read days that have not come yet.
_FURTHEST_AHEAD = min(A_WEEK_OFF)
_A_WEEK = np.datetime64("1970-01-05") + np.arange(7)  # from a Monday


def news_score(move: Floats, volume_surge: Floats) -> Floats:
    """How much each day looks like a report, from 0 to 1: a large move on heavy volume. All are (T,).

    `move` is the overnight gap plus the range, in usual ranges. `volume_surge` is the log of volume over
    its usual level; where it is NaN the move has to convince alone.
    """
    size = np.clip((filled(move) - 1.3) / 2.5, 0, 1)
    return size * np.where(np.isnan(volume_surge), size**2, np.clip((volume_surge - 0.2) / 0.8, 0, 1))


def news_due(bars: Bars, news: Floats, horizons: Sequence[int], start: int = 0) -> list[Floats]:
    """For each horizon, (T - start, 3): the `news` of those sessions in earlier years, quarters, and a week off."""
    from models.distributions.combined_kernels import summed_echoes

    days = (bars.dates - bars.dates[0]).view(np.int64)
    weekday = weekdays(bars.dates[start:])
    first, *lasts = (days[start:] + wait[weekday] for wait in _days_until(bars, [1, *horizons]))
    totals = np.empty((3, days[-1] + _FURTHEST_AHEAD + 1))
    for total, lags in zip(totals, (YEARS_AGO, QUARTERS_AGO, A_WEEK_OFF), strict=True):
        summed_echoes(days, news, np.array(list(lags)), np.array(list(lags.values())), total)
    pending = 1 - trailing_max(news, QUIET_BARS)[start:]
    before = totals.take(first - 1, axis=1)
    return [
        (pending / horizon * (totals.take(last, axis=1) - before)).T
        for horizon, last in zip(horizons, lasts, strict=True)
    ]


def _days_until(bars: Bars, sessions: Sequence[int]) -> Ints:
    """(sessions, 7): the calendar days from each weekday to so many sessions later. Holidays are not foreseen."""
    counts = np.bincount(weekdays(bars.dates[: bars.periods_per_year]), minlength=7)
    later = np.busday_offset(
        _A_WEEK, np.array(sessions)[:, None], roll="backward", weekmask=counts > counts.max() / 2
    )
    return np.minimum((later - _A_WEEK).astype(np.int64), _FURTHEST_AHEAD)
