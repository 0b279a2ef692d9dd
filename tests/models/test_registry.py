"""What every model in the registry promises. A new model inherits these tests."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from models.bars import Bars
from models.protocol import UnsuitableData
from models.registry import REGISTRY, model_type
from tests.data import sample_prices

TRAIN = 600
pytestmark = pytest.mark.parametrize("name", REGISTRY)


@pytest.fixture(scope="module")
def bars():
    return Bars.from_frame(sample_prices(last=TRAIN + 90))


def arrays(rows):
    parts = [*rows.forecasts, *([rows.regimes] if rows.regimes else [])]
    return [value for part in parts for value in astuple(part) if isinstance(value, np.ndarray)]


def walk(name, bars, start=TRAIN - 1):
    return arrays(model_type(name)().fit(bars[:TRAIN]).predict(bars, start))


def scaled(bars, factor):
    prices = {column: getattr(bars, column) * factor for column in ("open", "high", "low", "close")}
    return replace(bars, **prices, basis=bars.basis / factor)


def assert_same(some, others, days, rtol=1e-12, atol=1e-15):
    assert some
    for one, other in zip(some, others, strict=True):
        np.testing.assert_allclose(one, other[days], rtol=rtol, atol=atol)


@pytest.mark.parametrize("days", [1, 2, 37])
def test_a_prefix_of_the_bars_gives_a_prefix_of_the_rows(name, bars, days):
    assert_same(walk(name, bars[: TRAIN - 1 + days]), walk(name, bars), slice(days))


def test_altering_later_bars_leaves_earlier_rows_unchanged(name, bars):
    shock = np.where(np.arange(len(bars)) >= TRAIN + 20, 0.6, 1.0)
    altered = replace(scaled(bars, shock), volume=bars.volume / shock, basis=bars.basis)
    assert_same([rows[:21] for rows in walk(name, altered)], walk(name, bars), slice(21))


def test_rows_do_not_depend_on_where_the_range_starts(name, bars):
    assert_same(walk(name, bars, TRAIN + 29), walk(name, bars), slice(30, None))


def test_a_later_split_changes_no_row(name, bars):
    split = replace(scaled(bars, 0.25), volume=bars.volume * 4)
    assert_same(walk(name, split), walk(name, bars), slice(None), rtol=1e-5, atol=1e-8)


def close_only(prices):
    return prices[["date", "close"]]


def flat(prices):
    return prices.assign(open=5.0, high=5.0, low=5.0, close=5.0, adj_close=5.0, volume=0.0)


def crash_on_the_last_training_bar(prices):
    prices.loc[TRAIN - 1 :, ["open", "high", "low", "close", "adj_close"]] *= 0.05
    return prices


def halted(prices):
    prices.loc[300:400, ["open", "high", "low", "close", "adj_close"]] = prices.close[299]
    prices.loc[300:400, "volume"] = 0.0
    return prices


def range_stops_after_training(prices):
    prices.loc[TRAIN:, ["open", "high", "low", "volume"]] = np.nan
    return prices


@pytest.mark.parametrize(
    "spoil", [close_only, flat, crash_on_the_last_training_bar, halted, range_stops_after_training]
)
def test_awkward_prices_give_finite_rows_or_a_reason(name, spoil):
    bars = Bars.from_frame(spoil(sample_prices(last=TRAIN + 10)))
    try:
        rows = walk(name, bars)
    except UnsuitableData as reason:
        assert spoil in (flat, close_only)
        assert str(reason)
    else:
        assert rows
        assert all(len(values) == 11 and np.isfinite(values).all() for values in rows)
