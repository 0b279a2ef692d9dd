from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor

from models.bars import Bars
from models.protocol import UnsuitableData
from models.regressors.array_trees import BaggedTrees, DecisionTree
from models.regressors.ensembles import ExtraTrees, GradientBoosting, RandomForest
from models.trees.estimators import RandomTreeRegressor
from models.walk import walk_forward
from tests.data import reference_file, sample_prices

MODELS = [RandomForest, GradientBoosting, ExtraTrees, DecisionTree, BaggedTrees]
TRAIN = 600


@pytest.fixture(scope="module")
def bars():
    return Bars.from_frame(sample_prices(last=TRAIN + 100))


def expected_returns(model, bars, train=TRAIN):
    [forecasts] = model.fit(bars[:train]).predict(bars, train - 1).forecasts
    assert forecasts.horizon == model.horizon
    return forecasts.expected_return


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (RandomForest, RandomForestRegressor),
        (GradientBoosting, GradientBoostingRegressor),
        (ExtraTrees, ExtraTreesRegressor),
    ],
)
def test_settings_reach_the_estimators_of_scikit_learn(bars, model, kind):
    settings = {
        "n_estimators": 3,
        "min_samples_leaf": 9,
        "max_depth": 4,
        "max_features": 0.5,
        "random_state": 7,
    }
    estimator = model(**settings).fit(bars).estimator
    assert isinstance(estimator, kind)
    assert settings.items() <= estimator.get_params().items()


def test_settings_reach_the_array_trees(bars):
    forest = BaggedTrees(split="random", n_estimators=3, leaf_size=2, max_depth=2).fit(bars).estimator
    assert isinstance(forest.estimator, RandomTreeRegressor)
    assert [len(tree) for tree in forest.trees_] == [7, 7, 7]


@pytest.mark.parametrize("levels", [False, True])
@pytest.mark.parametrize(("window", "horizon"), [(1, 1), (7, 1), (3, 5)])
def test_the_target_is_the_close_a_horizon_after_the_window(bars, levels, window, horizon):
    memorised = DecisionTree(leaf_size=1, window=window, horizon=horizon, levels=levels).fit(bars)
    recalled = memorised.predict(bars, 100).forecasts[0].expected_return[:-horizon]
    assert_allclose(recalled, np.log(bars.close[100 + horizon :] / bars.close[100:-horizon]), atol=1e-6)


@pytest.mark.parametrize("levels", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_a_later_dividend_and_odd_split_change_no_forecast(model, levels):
    # Prices in few ticks tie often, and ties are where rounding noise would decide.
    prices = sample_prices(last=TRAIN + 100)
    columns = ["open", "high", "low", "close", "adj_close"]
    prices[columns] = (prices[columns] / 500).round(2)
    rescaled = prices.assign(**(prices[columns] / 3), volume=prices.volume * 3)
    rescaled["adj_close"] *= 0.98731
    before, after = (expected_returns(model(levels=levels), Bars.from_frame(p)) for p in (prices, rescaled))
    assert_allclose(after, before, atol=1e-12)


@pytest.mark.parametrize("model", MODELS)
def test_a_symbol_that_leads_by_a_day_is_learnt(bars, model):
    led = replace(bars[:-1], others={"LEADER": bars.close[1:]})
    settings = model(symbols=[" leader"], window=1)
    assert settings.other_symbols() == ("LEADER",)
    assert np.corrcoef(expected_returns(settings, led), bars.returns[TRAIN:])[0, 1] > 0.5


def test_another_symbol_is_read_causally_and_may_start_late(bars):
    nasdaq = sample_prices("nasdaq", last=len(bars)).close.to_numpy(copy=True)
    nasdaq[:200] = np.nan
    both = replace(bars, others={"^IXIC": nasdaq})
    fit = BaggedTrees(symbols=["^IXIC"], leaf_size=10).fit(both[:TRAIN])
    whole = fit.predict(both, TRAIN - 1).forecasts[0].expected_return
    for day in range(TRAIN, TRAIN + 5):
        assert fit.predict(both[: day + 1], day).forecasts[0].expected_return == whole[day - TRAIN + 1]


@pytest.mark.parametrize("model", MODELS)
def test_closes_alone_are_enough(model):
    bars = Bars.from_frame(sample_prices(last=TRAIN + 100)[["date", "close"]])
    assert model().fit(bars).estimator.n_features_in_ == 6
    assert expected_returns(model(), bars).std() > 0


def test_unsuitable_bars_give_a_reason(bars):
    with pytest.raises(UnsuitableData, match="no prices for SPY"):
        DecisionTree(symbols=["SPY"]).fit(bars)
    with pytest.raises(UnsuitableData, match="too few"):
        DecisionTree().fit(bars[:8])


def test_a_start_with_no_window_before_it_is_refused(bars):
    with pytest.raises(ValueError, match="start must be at least 7"):
        DecisionTree().fit(bars).predict(bars, 0)


@pytest.mark.parametrize(
    "settings", [{"max_features": 3}, {"n_estimators": 0}, {"window": 0}, {"symbols": [""]}, {"leaf_size": 5}]
)
def test_a_bad_setting_is_refused_before_any_fit(settings):
    with pytest.raises(ValidationError, match=next(iter(settings))):
        RandomForest(**settings)


@pytest.mark.parametrize("model", [RandomForest, GradientBoosting, ExtraTrees])
def test_an_ensemble_is_neither_much_worse_than_the_random_walk_nor_suspiciously_better(model):
    bars = Bars.from_frame(sample_prices())
    days, rows = zip(*walk_forward(model(), bars[:-1], "2011-01-01"), strict=True)
    actual = bars.returns[np.concatenate(days) + 1]
    errors = actual - np.concatenate([period.forecasts[0].expected_return for period in rows])
    assert 0.99 < np.linalg.norm(errors) / np.linalg.norm(actual) < 1.005


def test_a_full_forest_on_starbucks_levels_gives_the_known_error():
    prices = pd.read_csv(reference_file("examples/SBUX.csv"), parse_dates=["Date"]).rename(columns=str.lower)
    prices = prices[prices.date.between("2022-01-01", "2024-05-31")].drop(columns="adj close")
    bars, train = Bars.from_frame(prices), (prices.date <= "2024-03-02").sum()
    full = {"n_estimators": 300, "min_samples_leaf": 1, "max_features": 1.0, "max_samples": 1.0}
    returns = expected_returns(RandomForest(levels=True, horizon=2, **full), bars, train)
    last_closes, actual = bars.close[-58:-2], bars.close[-56:]
    assert np.mean((last_closes - actual) ** 2) == pytest.approx(8.7249, abs=1e-4)
    assert np.mean((last_closes * np.exp(returns[-58:-2]) - actual) ** 2) == pytest.approx(9.4459, rel=0.03)
