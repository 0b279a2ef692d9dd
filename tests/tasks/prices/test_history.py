import pickle

import numpy as np
import pandas as pd
import pytest

from models.bars import Bars
from tasks.prices.history import load_histories
from tests.data import sample_prices
from tests.tasks.prices.warehouse import on_days, scaled, store

PRICES = sample_prices(last=300)
# Monday to Friday, with every market open.
WEEK = on_days(PRICES, pd.bdate_range("2018-06-04", "2018-06-08"))


def test_clean_prices_reach_the_models_adjusted_and_with_their_calendar(con):
    prices = scaled(PRICES, 0.98, slice(100), ["adj_close"])
    store(con, "AAA", prices)
    history = pickle.loads(pickle.dumps(load_histories(con, ["AAA"])["AAA"]))
    for name in ("open", "high", "low", "close", "volume", "basis", "periods_per_year"):
        np.testing.assert_allclose(
            getattr(history.bars, name), getattr(Bars.from_frame(prices), name), rtol=1e-14
        )
    assert list(history.sessions[:301]) == [*prices.date, pd.Timestamp("2019-01-02")]
    assert history.sessions[-1] > np.datetime64("2020-01-01")


@pytest.mark.parametrize(
    ("symbol", "other", "lag"),
    [
        ("AAA", "^VIX", 0),
        ("7203.T", "^VIX", 1),
        ("BP.L", "^VIX", 1),
        ("BTC-USD", "^VIX", 0),
        ("AAA", "^N225", 0),
        ("AAA", "BTC-USD", 1),
    ],
)
def test_another_symbols_bar_counts_and_is_awaited_only_if_it_closed_no_later(con, symbol, other, lag):
    store(con, symbol, WEEK)
    store(con, other, WEEK[:3])
    history = load_histories(con, [symbol], [other])[symbol]
    assert history.ready == {other: 3 + lag}
    np.testing.assert_array_equal(
        history.bars.others[other], WEEK.adj_close[:3].reindex(range(5)).ffill().shift(lag)
    )


def test_no_bar_is_awaited_on_the_other_markets_holidays_or_in_its_old_gaps(con):
    store(con, "^VIX", on_days(PRICES, ["2018-08-29", "2018-08-31"]))
    store(con, "BTC-USD", on_days(PRICES, pd.date_range("2018-08-29", "2018-09-05")))
    history = load_histories(con, ["BTC-USD"], ["^VIX"])["BTC-USD"]
    assert history.bars.dates[history.ready["^VIX"]] == np.datetime64("2018-09-04")


def test_a_symbol_with_no_prices_is_awaited_from_the_start(con):
    store(con, "AAA", WEEK)
    history = load_histories(con, ["AAA"], ["^VIX", "AAA"])["AAA"]
    assert history.ready == {"^VIX": 0, "AAA": 5}
    assert np.isnan(history.bars.others["^VIX"]).all()
