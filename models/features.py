"""Features that several models share. Each is causal: row t reads rows 0 to t and no later."""

import numpy as np

from models.arrays import Bools, Dates, Floats, Ints
from models.bars import Bars

# A day's high-low range averages twice its absolute return, in a random walk and nearly so in real prices.
RANGE_PER_ABSOLUTE_RETURN = 2.0
# Vendors adjust prices in single precision, so an unchanged close can show a return of up to this size.
UNCHANGED = 1e-6


def exponential_average(values: Floats, half_life: float) -> Floats:
    """Average of (T,) or (T, K) `values` down the rows, with weights that halve every `half_life` of them.

    A NaN is skipped: the average stands still on that row. It is NaN before the first value.
    """
    from models.averaging import averages

    # One memory layout, so that the loop is compiled and loaded once.
    columns = np.require(values[:, None] if values.ndim == 1 else values, float, ["C", "W"])
    return averages(columns, float(half_life)).reshape(values.shape)


def trailing_sum(values: Floats | Bools, window: int) -> Floats:
    """Sum of the last `window` of (T,) `values`, today's included, or of as many as there are."""
    return _over_windows(np.add, np.asarray(values, float), window)


def trailing_max(values: Floats, window: int) -> Floats:
    """The largest value in each window of `trailing_sum`."""
    return _over_windows(np.maximum, values, window)


def _over_windows(combine: np.ufunc, values: Floats, window: int) -> Floats:
    """Windows grow by doubling. Unlike a running total, none keeps the rounding error of what has left it."""
    result, covered = values.copy(), 1
    for binary_digit in f"{window:b}"[1:]:
        result[covered:] = combine(result[covered:], result[:-covered])
        covered *= 2
        if binary_digit == "1":
            result[covered:] = combine(result[covered:], values[:-covered])
            covered += 1
    return result


def trailing_mean(values: Floats, window: int) -> Floats:
    """Mean over the windows of `trailing_sum`. NaNs are left out, and a window of nothing else gives NaN."""
    known = np.isfinite(values)
    counts = trailing_sum(known, window)
    return trailing_sum(np.where(known, values, 0), window) / np.where(counts > 0, counts, np.nan)


def trailing_std(returns: Floats, window: int) -> Floats:
    """Sample standard deviation over the windows of `trailing_mean`; NaN with fewer than two values.

    It comes from sums of squares, which would lose digits on values that lie far from 0, as prices do.
    """
    known = np.isfinite(returns)
    returns, counts = np.where(known, returns, 0), trailing_sum(known, window)
    counts[counts < 2] = np.nan
    squares = trailing_sum(returns**2, window) - trailing_sum(returns, window) ** 2 / counts
    return np.sqrt(np.maximum(squares, 0) / (counts - 1))


def filled(values: Floats, fill: float = 0.0) -> Floats:
    """With `fill` for each NaN. NumPy's `nan_to_num` takes several times as long."""
    return np.where(np.isnan(values), fill, values)


def log_of_positive(values: Floats) -> Floats:
    """NaN where a value is not positive."""
    return np.log(np.where(values > 0, values, np.nan))


def high_low_range(bars: Bars) -> Floats:
    """log(high / low), (T,). NaN where a bar has none, or where its high is not above its low."""
    has_range = (bars.low > 0) & (bars.high > bars.low)
    return np.log(bars.high / np.where(has_range, bars.low, np.nan))


def daily_range(bars: Bars) -> Floats:
    """`high_low_range`, (T,), or on a day without one the range that its return implies.

    It is 0 on a day when nothing moved, so average or floor it before taking a log. Only the first bar
    can be NaN.
    """
    measured = high_low_range(bars)
    return np.where(np.isnan(measured), RANGE_PER_ABSOLUTE_RETURN * np.abs(bars.returns), measured)


def moved(bars: Bars) -> Bools:
    """(T,): whether the close differs from the one before."""
    return np.abs(bars.returns) > UNCHANGED


def days_unchanged(bars: Bars) -> Ints:
    """(T,): bars since the close last moved, or since the first."""
    days = np.arange(len(bars))
    return days - np.maximum.accumulate(days * moved(bars))


def weekdays(dates: Dates) -> Ints:
    """0 for Monday to 6 for Sunday."""
    return (dates.astype(np.int64) + 3) % 7  # day 0 was a Thursday


def quarters(dates: Dates) -> Ints:
    """Calendar quarters since 1970."""
    return dates.astype("datetime64[M]").astype(np.int64) // 3


def yesterday(values: Floats) -> Floats:
    """The rows moved down by one, with NaN in the first."""
    return np.concatenate((values[:1] * np.nan, values[:-1]))
