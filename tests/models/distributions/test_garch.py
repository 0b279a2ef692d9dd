from dataclasses import replace

import numpy as np
import pytest
from arch import arch_model
from arch.univariate import StudentsT
from scipy.optimize import approx_fprime

from models.bars import Bars
from models.distributions.garch import Garch
from models.distributions.garch_likelihood import log_likelihood
from models.outputs import QUANTILES
from models.protocol import UnsuitableData
from tests.data import sample_prices

TRAIN = 2520


@pytest.fixture(scope="module", params=["sp500", "nasdaq"])
def fits(request):
    bars = Bars.from_frame(sample_prices(request.param, last=TRAIN + 60))
    percent = 100 * bars.returns[1:]
    theirs = arch_model(percent, p=1, o=1, q=1, dist="t").fit(last_obs=TRAIN - 1, disp="off")
    return bars, Garch().fit(bars[:TRAIN]), theirs


def test_it_finds_the_fit_that_arch_finds(fits):
    _, ours, theirs = fits
    summary = ours.summary()
    in_percent = np.array(list(summary.parameters.values())) * [100, 100**2, 1, 1, 1, 1]
    change_of_unit = (TRAIN - 1) * np.log(100)
    assert summary.converged
    np.testing.assert_allclose(in_percent, theirs.params, rtol=5e-3, atol=1e-4)
    assert summary.log_likelihood == pytest.approx(theirs.loglikelihood + change_of_unit, abs=0.01)
    assert summary.bic == pytest.approx(theirs.bic - 2 * change_of_unit, abs=0.02)


@pytest.mark.parametrize("parameters", [(0.04, 0.03, 0.03, 0.1, 0.88, 6), (-0.2, 0.5, 0.4, -0.3, 0.2, 2.5)])
def test_the_gradient_is_the_slope_of_the_likelihood(parameters):
    parameters, returns = np.array(parameters), np.random.default_rng(0).standard_t(5, 200)
    slopes = approx_fprime(parameters, lambda at: log_likelihood(at, returns, 1.5)[0])
    np.testing.assert_allclose(log_likelihood(parameters, returns, 1.5)[1], slopes, rtol=1e-4, atol=1e-4)


def test_each_horizon_has_the_sum_of_archs_daily_forecasts(fits):
    bars, ours, theirs = fits
    expected = theirs.forecast(horizon=21, start=TRAIN - 2)
    for forecast in ours.predict(bars, TRAIN - 1).forecasts:
        variance = expected.variance.to_numpy()[:, : forecast.horizon].sum(axis=1)
        mean = expected.mean.to_numpy()[:, : forecast.horizon].sum(axis=1)
        np.testing.assert_allclose(100 * forecast.volatility, np.sqrt(variance), rtol=3e-3)
        np.testing.assert_allclose(100 * forecast.expected_return, mean, rtol=1e-2)


def test_the_next_day_has_archs_student_t(fits):
    bars, ours, theirs = fits
    forecast, expected = ours.predict(bars, TRAIN - 1).forecasts[0], theirs.forecast(start=TRAIN - 2)
    mean, deviation, nu = (
        expected.mean.to_numpy(),
        np.sqrt(expected.variance.to_numpy()),
        [theirs.params["nu"]],
    )
    quantiles = mean + deviation * StudentsT().ppf(np.array([*QUANTILES, 0.025]), nu)
    ours = np.column_stack([forecast.quantiles, np.log1p(forecast.var_975)])
    np.testing.assert_allclose(100 * ours, quantiles, rtol=5e-3, atol=5e-3)
    np.testing.assert_allclose(forecast.p_up, 1 - StudentsT().cdf((-mean / deviation)[:, 0], nu), atol=1e-3)


def test_several_days_agree_with_archs_bootstrap(fits):
    bars, ours, theirs = fits
    simulation = theirs.forecast(
        horizon=21,
        start=TRAIN + 56,
        method="bootstrap",
        simulations=50_000,
        random_state=np.random.RandomState(0),
    )
    sums = simulation.simulations.values.cumsum(axis=2) / 100
    for forecast in ours.predict(bars, TRAIN + 57).forecasts[1:]:
        for day, paths in enumerate(sums[..., forecast.horizon - 1]):
            within = {"rel": 0.06, "abs": 0.04 * paths.std()}
            simple, var = np.expm1(paths), np.expm1(np.quantile(paths, 0.025))
            assert forecast.quantiles[day] == pytest.approx(np.quantile(paths, QUANTILES), **within)
            assert forecast.var_975[day] == pytest.approx(var, **within)
            assert forecast.es_975[day] == pytest.approx(simple[simple < var].mean(), **within)
            assert forecast.p_up[day] == pytest.approx((paths > 0).mean(), abs=0.02)


@pytest.mark.parametrize("size", [0.05, 10])
def test_the_size_of_the_returns_does_not_matter(fits, size):
    bars, ours, _ = fits
    resized = replace(bars, close=bars.close**size)
    volatility = Garch().fit(resized[:TRAIN]).predict(resized, TRAIN).forecasts[0].volatility
    np.testing.assert_allclose(
        volatility / size, ours.predict(bars, TRAIN).forecasts[0].volatility, rtol=1e-3
    )


def test_a_price_that_never_moves_is_refused_with_a_reason():
    with pytest.raises(UnsuitableData, match="moves on too few days"):
        Garch().fit(Bars.from_frame(sample_prices(last=300).assign(adj_close=5.0)))
