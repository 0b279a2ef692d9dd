import numpy as np
from scipy.stats import norm

from models.distributions.scaled_shape import TRAINING_LEVELS, Outcomes, ScaledShape

TRUTH = np.array([-1.0, 0.8])
PRIOR = ScaledShape(np.zeros(2), np.zeros(2), norm.ppf(TRAINING_LEVELS))


def simulate(days):
    rng = np.random.default_rng(0)
    features = np.column_stack([np.ones(days), rng.normal(size=days)])
    returns = np.exp(features @ TRUTH / 2) * rng.normal(size=days)
    return Outcomes(features, np.abs(returns), np.abs(returns), returns)


def test_many_outcomes_overrule_the_prior():
    outcomes = simulate(100_000)
    fitted = PRIOR.updated(outcomes, horizon=1)
    np.testing.assert_allclose(fitted.variance, TRUTH, atol=0.02)
    np.testing.assert_allclose(fitted.volatility(np.array([[1.0, 0.0]])), np.exp(-0.5), rtol=0.02)
    breached = (outcomes.total[:, None] < fitted.quantiles(outcomes.features)).mean(axis=0)
    np.testing.assert_allclose(breached, TRAINING_LEVELS, atol=0.002)


def test_few_outcomes_hardly_move_the_prior():
    fitted = PRIOR.updated(simulate(20), horizon=1)
    np.testing.assert_allclose(fitted.variance, PRIOR.variance, atol=0.05)
    np.testing.assert_allclose(fitted.shape, PRIOR.shape, atol=0.05)


def test_one_absurd_outcome_does_not_take_over_the_fit():
    outcomes = simulate(2500)
    clean = PRIOR.updated(outcomes, horizon=1)
    outcomes.root_mean_square[0] = outcomes.mean_absolute[0] = outcomes.total[0] = 1e4
    spoilt = PRIOR.updated(outcomes, horizon=1)
    np.testing.assert_allclose(spoilt.variance, clean.variance, atol=0.1)


def test_quantiles_do_not_cross_when_the_two_scales_disagree():
    shape = ScaledShape(np.array([-5.0]), np.array([2.0]), PRIOR.shape)
    assert (np.diff(shape.quantiles(np.ones((1, 1)))) > 0).all()
