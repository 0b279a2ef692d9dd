import numpy as np
import pytest
from scipy.stats import norm

from models.distributions.combined_kernels import weighted_products
from models.distributions.scaled_shape import Outcomes, ScaledShape, training_levels

TRUTH = np.array([-1.0, 0.8])
PRIOR = ScaledShape(1, np.zeros(2), np.zeros(2), norm.ppf(training_levels(1)))


def simulate(days):
    rng = np.random.default_rng(0)
    features = np.column_stack([np.ones(days), rng.normal(size=days)])
    returns = np.exp(features @ TRUTH / 2) * rng.normal(size=days)
    return Outcomes(
        features, np.exp(features @ TRUTH), np.zeros(days), np.abs(returns), np.abs(returns), returns
    )


def test_many_outcomes_overrule_the_prior():
    outcomes = simulate(100_000)
    fitted = PRIOR.updated(outcomes)
    np.testing.assert_allclose(fitted.variance, TRUTH, atol=0.02)
    np.testing.assert_allclose(fitted.volatility(np.array([[1.0, 0.0]]), np.exp(-1)), np.exp(-0.5), rtol=0.02)
    breached = (outcomes.total[:, None] < fitted.quantiles(outcomes.features, outcomes.long_run)).mean(axis=0)
    np.testing.assert_allclose(breached, training_levels(1), atol=0.002)


@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (20, 1000), (22, 193)])
def test_weighted_products_agree_with_numpy(shape):
    rng = np.random.default_rng(0)
    rows, weights = rng.normal(size=shape), rng.random(shape[1])
    np.testing.assert_allclose(weighted_products(rows, weights), (rows * weights) @ rows.T, atol=1e-11)


def test_few_outcomes_hardly_move_the_prior():
    fitted = PRIOR.updated(simulate(20))
    np.testing.assert_allclose(fitted.variance, PRIOR.variance, atol=0.05)
    np.testing.assert_allclose(fitted.shape, PRIOR.shape, atol=0.05)


def test_one_absurd_outcome_does_not_take_over_the_fit():
    outcomes = simulate(2500)
    clean = PRIOR.updated(outcomes)
    outcomes.root_mean_square[0] = outcomes.mean_absolute[0] = outcomes.total[0] = 1e4
    spoilt = PRIOR.updated(outcomes)
    np.testing.assert_allclose(spoilt.variance, clean.variance, atol=0.1)


def test_quantiles_do_not_cross_when_the_two_scales_disagree():
    shape = ScaledShape(1, np.array([-5.0]), np.array([2.0]), PRIOR.shape)
    assert (np.diff(shape.quantiles(np.ones((1, 1)), 0)) > 0).all()


@pytest.mark.parametrize("horizon, share", [(21, 0.25), (63, 0.5), (252, 0.8)])
def test_the_long_run_has_more_say_the_longer_the_horizon(horizon, share):
    shape = ScaledShape(horizon, np.log([1.0]), np.zeros(1), PRIOR.shape)
    assert shape.volatility(np.ones((1, 1)), 5.0) ** 2 == pytest.approx(1 + 4 * share)
