from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from models.bars import Bars
from models.regressors.windows import ZScores, window_features
from tests.data import sample_prices

COLUMNS = ["open", "high", "low", "close", "volume"]


def test_a_row_of_levels_is_the_flattened_window():
    prices = sample_prices(last=20)
    plain = [prices[COLUMNS][day : day + 7].to_numpy().ravel() for day in range(14)]
    assert_array_equal(window_features(Bars.from_frame(prices), 7, levels=True), plain)


def test_a_relative_row_is_measured_from_the_last_close_and_the_mean_volume():
    prices, nasdaq = sample_prices(last=20), sample_prices("nasdaq", last=20).close
    bars = replace(Bars.from_frame(prices), others={"^IXIC": nasdaq.to_numpy()})
    window = np.log(prices[COLUMNS].tail(3))
    window -= [window.close.iloc[-1]] * 4 + [window.volume.mean()]
    window["nasdaq"] = np.log(nasdaq).diff()
    assert_allclose(window_features(bars, 3, others=["^IXIC"])[-1], window.to_numpy().ravel(), atol=1e-14)


def test_scores_use_the_training_rows_and_drop_columns_that_say_nothing():
    scores = ZScores.fit(np.array([[1, 0.1, np.nan], [np.nan, 0.1, np.nan], [5, 0.1, np.nan]]))
    assert_array_equal(scores.score(np.array([[9, 2, 3], [np.nan, 2, 3]])), [[3], [0]])
