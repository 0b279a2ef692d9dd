import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from tests.tasks.evaluate.rows import add_forecasts, add_prices, evaluate, metrics

PERIODS = {"all": "true", "1y": "date > '2017-12-31'", "live": "origin = 'live'", "2017": "year(date) = 2017"}


def outcomes(con, model, period="all"):
    query = f"FROM forecast_outcomes JOIN prices USING (symbol, date) WHERE model = ? AND {PERIODS[period]}"
    return con.execute(query + " ORDER BY date", [model]).df()


@pytest.mark.parametrize("period", PERIODS)
def test_point_errors_are_those_of_the_outcomes_beside_the_random_walk(con, period):
    rng = np.random.default_rng(0)
    bars = add_prices(con)
    origin = rng.choice(["live", "replay"], 700)
    add_forecasts(
        con, bars, "m", 5, rng.random(700) < 0.9, expected_return=rng.normal(0, 0.01, 700), origin=origin
    )
    evaluate(con)
    found, days = metrics(con, "m", period, horizon=5), outcomes(con, "m", period)
    for name, score in (("rmse", root_mean_squared_error), ("mae", mean_absolute_error), ("r2", r2_score)):
        for metric, actual, expected, unchanged in (
            (name, days.actual_return, days.expected_return.astype(float), np.zeros(len(days))),
            (f"{name}_price", days.actual_close, days.expected_close, days.close),
        ):
            assert found.value[metric] == pytest.approx(score(actual, expected))
            assert found.baseline_value[metric] == pytest.approx(score(actual, unchanged))
            assert (found.baseline[metric], found.n[metric]) == ("random_walk", len(days))
