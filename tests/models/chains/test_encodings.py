from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from models.bars import Bars
from models.chains.encodings import LOOKBACK, price_changes, return_buckets
from tests.data import sample_prices


def bars_of(closes, **columns):
    dates = pd.bdate_range("2023-01-03", periods=len(closes))
    return Bars.from_frame(pd.DataFrame({"date": dates, "close": closes, **columns}))


def test_apple_closes_of_january_2023_give_the_known_changes():
    closes = [125.07, 126.36, 125.02, 129.62, 130.15, 130.73, 133.49, 133.41, 134.76, 135.94]
    assert_array_equal(price_changes(bars_of(closes)), [np.nan, 1, -1, 5, 0, 1, 2, 0, 2, 1])


def test_halves_round_up_even_when_adjusted_in_single_precision():
    closes = np.arange(100, 140) + 0.5
    bars = bars_of(closes, adj_close=(closes * 0.8137).astype(np.float32))
    assert_array_equal(price_changes(bars)[1:], 1)
    assert price_changes(bars_of([2.0, 2.5]))[1] == 1


@pytest.mark.parametrize(
    ("tick", "changes"), [(0.1, [0.3, -1.3]), (0.25, [0.25, -1.25]), (5, [0, 0]), (0.01, [0.31, -1.31])]
)
def test_changes_are_multiples_of_the_tick(tick, changes):
    assert_array_equal(price_changes(bars_of([10.01, 10.32, 9.01]), tick=tick)[1:], changes)


def test_a_tick_must_be_positive():
    with pytest.raises(ValueError, match="tick"):
        price_changes(bars_of([1.0, 2.0]), tick=0)


def test_a_split_day_shows_the_change_on_the_new_basis():
    adjusted = bars_of([100.0, 101.0, 103.0, 102.0])
    four_for_one = replace(adjusted, basis=np.array([4.0, 4.0, 1.0, 1.0]))
    assert_array_equal(price_changes(four_for_one), [np.nan, 4, 2, -1])


def test_a_missing_price_leaves_two_changes_unknown():
    bars = bars_of([10.0] * 5, high=[11, 12, np.nan, 14, 17])
    assert_array_equal(price_changes(bars, "high"), [np.nan, 1, np.nan, np.nan, 3])


def test_a_bucket_is_the_return_in_standard_deviations_of_the_days_before():
    bars = Bars.from_frame(sample_prices(last=800))
    returns = bars.returns
    plain = [round(returns[day] / returns[day - 63 : day].std(ddof=1)) for day in range(64, 800)]
    assert_array_equal(return_buckets(bars), [np.nan] * 64 + list(np.clip(plain, -4, 4)))


def test_buckets_need_no_more_than_the_lookback_even_after_a_halt():
    prices = sample_prices(last=600)
    prices.loc[200:300, ["close", "adj_close"]] = prices.close[199]
    bars = Bars.from_frame(prices)
    for first in (1, 150, 230):
        assert_array_equal(return_buckets(bars[first:])[LOOKBACK:], return_buckets(bars)[first + LOOKBACK :])


@pytest.mark.parametrize("encode", [price_changes, return_buckets])
def test_a_single_bar_has_no_encoding(encode):
    assert_array_equal(encode(bars_of([10.0])), [np.nan])
