import numpy as np
import pytest
from scipy import stats

from models.hmm import Mixture
from models.outputs import QUANTILES
from models.regimes.predictive import forecast

MOVES = np.array([[0.95, 0.05], [0.2, 0.8]])
TOMORROW = np.array([[0.9, 0.1], [0.0, 1.0]])


def two_states(sds=(0.007, 0.03), means=(0.001, -0.004), dof=None):
    return Mixture(np.ones((2, 1)), np.reshape(means, (2, 1, 1)), np.square(sds).reshape(2, 1, 1, 1), dof)


def sub_modes():
    means, sds = np.array([[0.002, -0.001], [0.01, -0.03]]), np.array([[0.004, 0.01], [0.02, 0.04]])
    return Mixture([[0.6, 0.4], [0.8, 0.2]], means[..., None], sds[..., None, None] ** 2)


def simulated_sums(emissions, weights, horizon, n=60_000):
    rng = np.random.default_rng(0)
    states, total = (rng.random(n) < weights[1]).astype(int), np.zeros(n)
    for _ in range(horizon):
        total += emissions.sample(states, rng)[:, 0]
        states = (rng.random(n) < MOVES[states, 1]).astype(int)
    return total


@pytest.mark.parametrize("horizon", [1, 5, 21])
@pytest.mark.parametrize("emissions", [two_states(dof=[5.0, 8.0]), sub_modes()], ids=["student_t", "gmm"])
def test_the_forecast_matches_simulated_paths(emissions, horizon):
    [rows] = forecast(emissions, MOVES, TOMORROW, [horizon])
    for day, weights in enumerate(TOMORROW):
        sums = simulated_sums(emissions, weights, horizon)
        assert rows.expected_return[day] == pytest.approx(sums.mean(), abs=0.02 * sums.std())
        assert rows.volatility[day] == pytest.approx(sums.std(), rel=0.025)
        assert rows.p_up[day] == pytest.approx((sums > 0).mean(), abs=0.008)
        below = (sums[:, None] < rows.quantiles[day]).mean(axis=0)
        assert (abs(below - QUANTILES) < 0.018 * np.sqrt(np.multiply(QUANTILES, QUANTILES[::-1]))).all()


@pytest.mark.parametrize("horizon", [1, 21, 252])
def test_identical_gaussian_states_give_the_normal_quantiles(horizon):
    [rows] = forecast(two_states((0.01, 0.01), (0.001, 0.001)), MOVES, TOMORROW, [horizon])
    normal = stats.norm(0.001 * horizon, 0.01 * np.sqrt(horizon))
    np.testing.assert_allclose(rows.quantiles[0], normal.ppf(QUANTILES), atol=0.01 * normal.std())


def test_a_state_that_holds_one_crash_does_not_blur_the_calm_one():
    [rows] = forecast(two_states((0.007, 1e-4), (0.0, -3.0)), MOVES, np.array([[1.0, 0.0]]), [1])
    np.testing.assert_allclose(rows.quantiles[0], stats.norm(0, 0.007).ppf(QUANTILES), atol=1e-4)
