from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from models.bars import Bars
from models.chains.chain import MarkovChain
from models.chains.encodings import bucket_widths, return_buckets
from models.chains.markov_chain import MarkovChainFit, MarkovChainModel
from models.outputs import QUANTILES
from models.protocol import UnsuitableData
from models.walk import walk_forward
from tests.data import sample_prices


def bars_of(closes):
    dates = pd.bdate_range("2023-01-03", periods=len(closes))
    return Bars.from_frame(pd.DataFrame({"date": dates, "close": closes}))


def newest(model, bars):
    return model.fit(bars).predict(bars, len(bars) - 1).forecasts


@pytest.fixture(scope="module")
def bars():
    return Bars.from_frame(sample_prices(last=500))


def test_price_changes_forecast_from_the_last_price():
    # After a rise of 1, Apple once fell by 1 and once rose by 2.
    apple = bars_of([125.07, 126.36, 125.02, 129.62, 130.15, 130.73, 133.49, 133.41, 134.76, 135.94])
    day, week, month = newest(MarkovChainModel(encoding="price_change", min_count=1), apple)
    returns = np.log(np.array([134.94, 137.94]) / 135.94)
    assert (day.horizon, week.horizon, month.horizon) == (1, 5, 21)
    assert_allclose(
        [day.expected_return, day.volatility, day.p_up], [[returns.mean()], [returns.std()], [0.5]]
    )
    assert_allclose(day.quantiles[0, [2, 4]], returns)


def test_buckets_forecast_their_mean_successor_at_todays_volatility(bars):
    buckets = return_buckets(bars)
    successors = buckets[1:][buckets[:-1] == buckets[-1]]
    day = newest(MarkovChainModel(), bars)[0]
    assert_allclose(day.expected_return, successors.mean() * bucket_widths(bars)[-1])
    assert_allclose(day.volatility, successors.std() * bucket_widths(bars)[-1])
    assert_allclose(day.p_up, (successors > 0).mean() + (successors == 0).mean() / 2)


def test_the_transition_table_holds_the_counts_of_the_encodings(bars):
    buckets = pd.Series(return_buckets(bars)).dropna().astype(int).astype(str).to_numpy()
    counts = pd.DataFrame({"from_state": buckets[:-1], "to_state": buckets[1:]}).value_counts()
    table = pd.DataFrame(vars(MarkovChainModel().fit(bars).transition_table()))
    assert table.set_index(["from_state", "to_state"])["count"].to_dict() == counts.to_dict()
    assert_allclose(table.groupby("from_state").probability.sum(), 1)


def test_next_day_quantiles_are_roughly_calibrated_out_of_sample():
    bars = Bars.from_frame(sample_prices())
    periods = walk_forward(MarkovChainModel(), bars[:-1], "2009-01-01", "yearly")
    under = [bars.returns[days + 1, None] < rows.forecasts[0].quantiles for days, rows in periods]
    assert_allclose(np.concatenate(under).mean(axis=0), QUANTILES, atol=0.06)


@pytest.mark.parametrize("encoding", ["return_bucket", "price_change"])
@pytest.mark.parametrize(("column", "order"), [("open", 1), ("high", 2), ("low", 3)])
def test_every_column_and_order_forecasts_causally_through_missing_prices(bars, encoding, column, order):
    model = MarkovChainModel(encoding=encoding, column=column, order=order, tick=10)
    holed = replace(bars, **{column: np.where(np.arange(500) % 70 == 0, np.nan, getattr(bars, column))})
    fit = model.fit(holed[:480])
    rows = zip(fit.predict(holed, 479).forecasts, fit.predict(holed[:492], 479).forecasts, strict=True)
    for whole, prefix in rows:
        assert (np.diff(whole.quantiles) > 0).all()
        assert_allclose(prefix.quantiles, whole.quantiles[:13], rtol=1e-12)
        assert_allclose(prefix.expected_return, whole.expected_return[:13], rtol=1e-12)


def test_changes_that_add_up_to_more_than_the_price_still_give_finite_returns():
    month = newest(MarkovChainModel(encoding="price_change"), bars_of(np.arange(300.0, 2, -1)))[-1]
    assert_allclose(month.expected_return, np.log(0.01))
    assert month.volatility > 0


def test_unsuitable_prices_give_a_reason(bars):
    with pytest.raises(UnsuitableData, match="no high prices"):
        MarkovChainModel(column="high").fit(bars_of(bars.close))
    with pytest.raises(UnsuitableData, match="tick"):
        newest(MarkovChainModel(encoding="price_change", tick=0.001), bars)


@pytest.mark.parametrize("encoding", ["return_bucket", "price_change"])
def test_a_days_forecast_does_not_depend_on_the_first_day_that_is_asked_for(encoding):
    bars = Bars.from_frame(sample_prices(last=700))
    fit = MarkovChainModel(encoding=encoding, tick=20, order=3, min_count=1).fit(bars)
    whole = fit.predict(bars, 600).forecasts[0].quantiles
    for day in range(690, 700):
        np.testing.assert_allclose(fit.predict(bars, day).forecasts[0].quantiles, whole[day - 600 :])


def test_a_quantile_whose_level_is_met_exactly_stays_before_an_empty_bucket():
    bars = Bars.from_frame(sample_prices(last=100))
    for seed in range(40):
        states = np.append(np.random.default_rng(seed).integers(-4, 3, 99), 4.0)
        fit = MarkovChainFit(MarkovChainModel(), MarkovChain.fit(states, min_count=1000))
        q99 = fit.predict(bars, 99).forecasts[0].quantiles[0, -1]
        assert q99 == pytest.approx(2.5 * bucket_widths(bars)[-1])
