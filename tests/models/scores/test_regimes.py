import numpy as np
import pytest

from models.scores import Samples, future_volatility, persistence_scores, separation_scores
from models.scores.regimes import daily_separation


def test_a_hole_ends_a_spell_but_is_no_switch():
    regime = [0, 0, 1, 1, 0, 0]
    assert persistence_scores(regime, 250) == {"switches_per_year": 100, "spell_days": 2}
    holed = Samples(np.array([0, 6]), np.array([0, 1, 2, 3, 9, 11]), scalar=True)
    assert persistence_scores(regime, 300, holed) == {"switches_per_year": 100, "spell_days": 1.5}


@pytest.mark.parametrize("days", [5, 21, 22, 60])
def test_future_volatility_is_that_of_the_next_21_days(days):
    returns = np.random.default_rng(0).normal(size=days)
    expected = [returns[t + 1 : t + 22].std(ddof=1) if t + 21 < days else np.nan for t in range(days)]
    np.testing.assert_allclose(future_volatility(returns), expected)


def test_separation_leaves_out_middle_regimes_and_unknown_futures():
    rank = np.array([0, 0, 1, 2, 2])
    assert separation_scores([1, 3, 50, 5, np.nan], rank == 0, rank == 2) == {
        "volatility_after_calm": 2,
        "volatility_after_volatile": 5,
        "volatility_ratio": 2.5,
    }


def test_daily_separation_gives_the_log_ratio_and_each_days_pull_on_it():
    rng = np.random.default_rng(0)
    volatility, calm = rng.uniform(1, 2, 2000), rng.random(2000) < 0.7

    def log_ratio(first):
        return np.log(separation_scores(volatility[first:], calm[first:], ~calm[first:])["volatility_ratio"])

    daily = daily_separation(volatility, calm, ~calm, Samples(np.array([0, 2000]), np.arange(2000)))
    assert daily.mean() == pytest.approx(log_ratio(0))
    assert daily[1:].mean() - daily.mean() == pytest.approx(log_ratio(1) - log_ratio(0), rel=0.01)
