import numpy as np
import pandas as pd
import pytest

from models.bars import Bars
from models.features import (
    daily_range,
    exponential_average,
    high_low_range,
    trailing_max,
    trailing_mean,
    trailing_std,
)

NAN = np.nan


def test_weights_halve_every_half_life_and_skip_missing_values():
    average = exponential_average(np.array([NAN, 4.0, NAN, 1.0, 8.0]), half_life=1)
    np.testing.assert_allclose(average, [NAN, 4, 4, (2 + 1) / 1.5, (1 + 0.5 + 8) / 1.75])


def test_columns_are_averaged_apart():
    values = np.random.default_rng(0).normal(size=(50, 2))
    np.testing.assert_array_equal(exponential_average(values, 5)[:, 1], exponential_average(values[:, 1], 5))


def test_trailing_windows_end_today_and_leave_out_missing_values():
    values = np.array([NAN, 1.0, 3.0, 8.0, NAN, NAN])
    np.testing.assert_allclose(trailing_mean(values, 2), [NAN, 1, 2, 5.5, 8, NAN])
    np.testing.assert_allclose(trailing_std(values, 2), np.array([NAN, NAN, 2, 5, NAN, NAN]) / np.sqrt(2))


@pytest.mark.parametrize("window", [2, 5, 63, 64, 252, 1000])
def test_trailing_windows_agree_with_pandas(window):
    values = np.random.default_rng(0).normal(size=400)
    np.testing.assert_array_equal(trailing_max(values, window), pd.Series(values).rolling(window, 1).max())
    values[::7] = NAN
    np.testing.assert_allclose(trailing_mean(values, window), pd.Series(values).rolling(window, 1).mean())
    np.testing.assert_allclose(trailing_std(values, window), pd.Series(values).rolling(window, 2).std())


@pytest.mark.parametrize("trailing", [trailing_mean, trailing_std])
def test_a_huge_value_leaves_no_trace_once_it_is_out_of_the_window(trailing):
    values = np.random.default_rng(0).normal(size=100)
    np.testing.assert_array_equal(trailing(np.append(1e15, values), 21)[21:], trailing(values, 21)[20:])


@pytest.mark.parametrize("high, low", [(NAN, NAN), (110.0, 110.0), (111.0, 0.0), (100.0, 120.0)])
def test_a_day_without_a_range_gets_the_one_that_its_return_implies(high, low):
    prices = {"close": [100.0, 110.0], "high": [102.0, high], "low": [99.0, low]}
    bars = Bars.from_frame(pd.DataFrame({"date": pd.date_range("2020-01-01", periods=2), **prices}))
    np.testing.assert_allclose(high_low_range(bars), [np.log(102 / 99), NAN])
    np.testing.assert_allclose(daily_range(bars), [np.log(102 / 99), 2 * np.log(1.1)])
