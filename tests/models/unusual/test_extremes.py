from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from models.bars import Bars
from models.chains.markov_chain import MarkovChainModel
from models.registry import model_type
from models.unusual.extremes import extreme_days, tamed
from tests.data import sample_prices
from tests.models.unusual.simulated import bars_of, cash_bars, thin_bars

REGIMES = ["hmm", "plain_hmm", "nhmm", "gmm_nhmm", "jump"]
DISTRIBUTIONS = ["hmm", "nhmm", "gmm_nhmm", "markov_chain", "garch", "combined"]
TRAIN = 700


def index(*columns):
    prices = sample_prices(last=1000)
    return Bars.from_frame(prices[list(columns)] if columns else prices)


def moved(bars, days, factor, columns=("open", "high", "low", "close")):
    factors = np.ones(len(bars))
    factors[days] = factor
    return replace(bars, **{name: getattr(bars, name) * factors for name in columns})


CASES = {
    "tick": (index, [TRAIN + 9], 1000, ("close",), [10, 11]),
    "small tick, closes only": (lambda: index("date", "close"), [TRAIN + 9], 1.7, ("close",), [10, 11]),
    "tick on the last training bar": (index, [TRAIN - 1], 0.001, ("low", "close"), [0, 1]),
    "crash at the open": (index, slice(TRAIN - 1, None), 0.012, ("open", "high", "low", "close"), [0]),
    "tick in cash": (lambda: cash_bars("cents"), [TRAIN - 1], 1000, ("close",), [0, 1]),
    "tick in a thin stock": (lambda: thin_bars("stale", 0.7), [TRAIN - 1], 2, ("close",), [0, 1]),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", dict.fromkeys(REGIMES + DISTRIBUTIONS))
def test_an_extreme_day_is_never_an_ordinary_one(name, case):
    make, *spoil, days = CASES[case]
    sound = make()[: TRAIN + 20]
    spoilt = moved(sound, *spoil)
    usual, rows = (model_type(name)().fit(bars[:TRAIN]).predict(bars, TRAIN - 1) for bars in (sound, spoilt))
    assert bool(rows.regimes) == (name in REGIMES) and bool(rows.forecasts) == (name in DISTRIBUTIONS)
    if rows.regimes:
        assert (rows.regimes.rank[days] == 1).all()
        assert name == "jump" or (rows.regimes.probabilities[days] == [0, 1]).all()
    for wide, ordinary in zip(rows.forecasts, usual.forecasts, strict=True):
        assert (wide.volatility > 2 * ordinary.volatility)[days].all()
        assert (np.diff(wide.quantiles) > 2 * np.diff(ordinary.quantiles).min(axis=1)[:, None])[days].all()
        assert np.isfinite(wide.quantiles).all() and (np.diff(wide.quantiles) > 0).all()
        assert ((wide.p_up >= 0) & (wide.p_up <= 1)).all()


@pytest.mark.parametrize("day", [1, 500])
@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_an_old_tick_leaves_the_forecasts_much_as_they_were(name, day):
    sound, spoilt = (
        model_type(name)().fit(bars[:TRAIN]).predict(bars, TRAIN).forecasts[0].volatility
        for bars in (index(), moved(index(), [day], 1000))
    )
    assert np.median(spoilt / sound) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("name", ["random_forest", "gradient_boosting", "extra_trees", "bagged_trees"])
def test_an_old_tick_does_not_reach_the_trees(name):
    bars = moved(index(), [500], 1000)
    rows = model_type(name)().fit(bars[:TRAIN]).predict(bars, TRAIN)
    assert np.abs(rows.forecasts[0].expected_return).max() < 0.005


def test_a_chain_of_price_changes_survives_a_tick():
    bars = moved(index(), [500], 1000)
    rows = MarkovChainModel(encoding="price_change", tick=10).fit(bars).predict(bars, len(bars) - 1)
    assert rows.forecasts[0].volatility < 0.03


def test_the_highest_of_several_regimes_is_given_then_and_in_hindsight():
    bars = moved(index(), [TRAIN], 3)
    fit = model_type("hmm")(n_states=4).fit(bars[:TRAIN])
    assert fit.predict(bars, TRAIN).regimes.rank[0] == fit.hindsight(bars).rank[TRAIN] == 3


def test_a_fall_of_40_percent_and_a_penny_stocks_usual_doubling_are_not_extreme():
    fall = index()
    fall = moved(fall, slice(500, None), 0.6 / np.exp(fall.returns[500]))
    assert tamed(fall) is fall
    assert not extreme_days(bars_of(np.tile([0.01, 0.01, 0.02], 100)))[20:].any()


def test_the_way_back_from_a_tick_is_extreme_even_if_a_little_shorter():
    bars = moved(moved(index(), [500], 1.75), slice(501, None), 1.08)
    assert np.flatnonzero(extreme_days(bars)).tolist() == [500, 501]


def test_taming_leaves_other_returns_and_the_quoted_prices_alone():
    bars = moved(index(), slice(500, None), 0.012)
    cut = tamed(bars)
    assert -0.1 < cut.returns[500] < -0.01
    np.testing.assert_allclose(np.delete(cut.returns, 500), np.delete(bars.returns, 500), atol=1e-12)
    np.testing.assert_allclose(cut.close * cut.basis, bars.close * bars.basis)


@pytest.mark.parametrize("day", [1, 2, 11, 64, 500])
def test_a_crash_is_read_as_ten_median_moves_of_the_quarter_before(day):
    bars = index()
    usual = pd.Series(np.abs(bars.returns[1:day])).tail(63).median() if day > 1 else 0
    assert tamed(moved(bars, slice(day, None), 0.1)).returns[day] == pytest.approx(-10 * usual, abs=1e-12)
