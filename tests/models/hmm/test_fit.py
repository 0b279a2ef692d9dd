import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from models.hmm import HMM, Categorical, EmissionSpec, FitSpec, InitSpec, Mixture, Topology, fit_hmm
from tests.models.hmm.plain import random_hmm, returns_and_ranges

STRATEGIES = ["uniform", "random", "kmeans", "data_frequencies"]
COVARIANCE_TYPES = ["full", "diag", "tied", "spherical"]
STICKY = [[0.97, 0.03], [0.08, 0.92]]
NO_PRIOR = FitSpec(pseudo_count=0, tol=1e-9)


def two_states(dof=None):
    covariances = [[[[1, 0.5], [0.5, 1]]], [[[4, -1], [-1, 3]]]]
    return HMM([1, 0], STICKY, Mixture([[1], [1]], [[[1, 0]], [[-2, 2]]], covariances, dof))


def emitting(**settings):
    return Topology(emission=EmissionSpec(**settings))


def assert_recovers(fitted, truth):
    assert fitted.converged
    assert_allclose(fitted.transmat, truth.transmat, atol=0.02)
    assert_allclose(fitted.emissions.weights, truth.emissions.weights, atol=0.04)
    assert_allclose(fitted.emissions.means, truth.emissions.means, atol=0.15)
    assert_allclose(fitted.emissions.covariances, truth.emissions.covariances, atol=0.1, rtol=0.15)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_recovers_gaussian_states(strategy):
    topology = Topology(emission=EmissionSpec(covariance_type="full"), init=InitSpec(strategy=strategy))
    assert_recovers(fit_hmm(topology, two_states().sample(8000, seed=1)[0]), two_states())


@pytest.mark.parametrize(("kind", "dof"), [("gaussian", None), ("student_t", [4, 8])])
@pytest.mark.parametrize("missing", [0, 0.25])
def test_parameters_are_recovered_with_and_without_missing_cells(kind, dof, missing):
    X = two_states(dof).sample(20_000, seed=2)[0]
    X[np.random.default_rng(3).random(X.shape) < missing] = np.nan
    fitted = fit_hmm(emitting(type=kind, covariance_type="full"), X)
    assert_recovers(fitted, two_states(dof))
    if dof:
        assert_allclose(fitted.emissions.dof, dof, rtol=0.2)


def test_sub_modes_are_recovered_in_order():
    variances = np.reshape([0.2, 0.5, 1, 2], (2, 2, 1, 1))
    truth = HMM([1, 0], STICKY, Mixture([[0.7, 0.3], [0.4, 0.6]], [[[0], [3]], [[-12], [-5]]], variances))
    assert_recovers(fit_hmm(emitting(type="gmm"), truth.sample(8000, seed=4)[0]), truth)


def test_a_categorical_table_is_recovered_and_an_unseen_code_stays_possible():
    table = [[0.7, 0.2, 0.1, 0], [0.1, 0.3, 0.6, 0]]
    X = HMM([1, 0], STICKY, Categorical(table)).sample(10_000, seed=5)[0]
    fitted = fit_hmm(emitting(type="categorical", n_symbols=4), X)
    assert_allclose(fitted.emissions.probabilities, table, atol=0.03)
    assert_allclose(fitted.transmat, STICKY, atol=0.02)
    assert fitted.log_likelihood == pytest.approx(fitted.model.score(X))
    assert np.isfinite(fitted.score([0, 3]))


@pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
def test_a_fit_is_a_fixed_point_of_hmmlearns_em_with_the_same_bic(covariance_type):
    X, lengths = returns_and_ranges() * [100, 1], [300, 700]
    topology = Topology(emission=EmissionSpec(covariance_type=covariance_type), fit=NO_PRIOR)
    fitted = fit_hmm(topology, X, lengths=lengths)
    assert fitted.bic == pytest.approx(fitted.model.bic(X, lengths))
    stepped = fitted.model.set_params(n_iter=1, covars_prior=0).fit(X, lengths)
    assert_allclose(stepped.transmat_, fitted.transmat, atol=1e-4)
    assert_allclose(stepped.means_, fitted.emissions.means[:, 0], atol=1e-4)
    assert_allclose(stepped.covars_[[0, -1]], fitted.emissions.covariances[:, 0], atol=1e-4)


@pytest.mark.parametrize(
    ("covariance_type", "n_covariances"), [("full", 12), ("diag", 8), ("tied", 6), ("spherical", 4)]
)
def test_a_mixture_scores_the_same_in_hmmlearn(covariance_type, n_covariances):
    X = returns_and_ranges(500)
    fitted = fit_hmm(emitting(type="gmm", covariance_type=covariance_type), X)
    assert fitted.log_likelihood == pytest.approx(fitted.model.score(X), rel=1e-10)
    assert fitted.n_parameters == 1 + 2 + 2 + 8 + n_covariances


def test_real_returns_are_fitted_as_well_as_by_hmmlearn():
    X = 100 * returns_and_ranges()[:, :1]
    peer = GaussianHMM(2, n_iter=200, implementation="scaling", random_state=0).fit(X)
    assert fit_hmm(Topology(), X).log_likelihood > peer.score(X) - 0.1


@pytest.mark.parametrize("kind", ["gaussian", "gmm", "student_t"])
def test_units_do_not_matter(kind):
    X, units = returns_and_ranges(), np.array([1e6, 1e-7])
    topology = emitting(type=kind, covariance_type="full")
    fitted, rescaled = fit_hmm(topology, X), fit_hmm(topology, (X + 3) * units)
    assert_allclose(rescaled.filter((X + 3) * units), fitted.filter(X), atol=1e-5)
    assert rescaled.log_likelihood == pytest.approx(fitted.log_likelihood - len(X) * np.log(units).sum())


def test_the_seed_fixes_the_fit_and_no_seed_swaps_the_states():
    X, topology = returns_and_ranges(), Topology(n_states=3, init=InitSpec(strategy="random"))
    fits = [fit_hmm(topology, X, seed=seed) for seed in (0, 0, 1, 2, 3)]
    assert_array_equal(fits[0].transmat, fits[1].transmat)
    for fitted in fits[2:]:
        assert (fitted.viterbi(X) == fits[0].viterbi(X)).mean() > 0.99
    assert (np.diff(fits[0].emissions.state_variances[:, 0]) > 0).all()


def test_states_can_be_ordered_by_one_features_mean():
    fitted = fit_hmm(Topology(order_by="mean", order_feature=0), two_states().sample(2000, seed=6)[0])
    assert_allclose(fitted.emissions.state_means[:, 0], [-2, 1], atol=0.3)


def test_one_way_transitions_pin_the_names_and_are_not_counted():
    X = np.random.default_rng(7).normal(np.repeat([0, 5, -5], 200), np.repeat([2, 0.5, 1], 200))
    moves = [("a", "a"), ("a", "b"), ("b", "b"), ("b", "c"), ("c", "c")]
    topology = Topology(
        n_states=3, state_names=list("abc"), allowed_transitions=moves, startprob="first_state"
    )
    fitted = fit_hmm(topology, X)
    assert (fitted.viterbi(X) == np.repeat([0, 1, 2], 200)).mean() > 0.99
    assert fitted.n_parameters == 2 + 3 + 3


@pytest.mark.parametrize("seed", range(8))
def test_a_banded_fit_is_as_likely_as_the_model_that_made_the_data(seed):
    moves = [(i, j) for i in "abc" for j in "abc" if {i, j} != {"a", "c"}]
    emission = EmissionSpec(covariance_type="full")
    topology = Topology(n_states=3, state_names=list("abc"), allowed_transitions=moves, emission=emission)
    truth = random_hmm(seed, allowed=topology.allowed)
    X = truth.sample(1000, seed=seed)[0]
    assert fit_hmm(topology, X).log_likelihood > truth.score(X)


def test_a_ladder_of_states_runs_from_calm_to_volatile_whatever_the_seed():
    moves = [(i, j) for i in "abc" for j in "abc" if {i, j} != {"a", "c"}]
    topology = Topology(n_states=3, state_names=list("abc"), allowed_transitions=moves)
    for seed in range(4):
        fitted = fit_hmm(topology, returns_and_ranges()[:, 0], seed=seed)
        assert (np.diff(fitted.emissions.state_variances[:, 0]) > 0).all()
        assert fitted.transmat[0, 2] == fitted.transmat[2, 0] == 0


@pytest.mark.parametrize("covariance_type", ["diag", "full"])
def test_repeated_values_stop_at_the_variance_floor(covariance_type):
    X = returns_and_ranges()
    X[::4] = X.mean(axis=0)
    fitted = fit_hmm(emitting(type="gmm", covariance_type=covariance_type, variance_floor=0.01), X)
    floor = 0.01 * abs(X - np.median(X, axis=0)).mean(axis=0) ** 2 * np.pi / 2
    assert_allclose(fitted.emissions.variances.min(axis=(0, 1)), floor)


def test_a_bad_tick_on_the_last_day_leaves_every_row_valid():
    X = np.append(returns_and_ranges()[:, 0], 5.0)
    fitted = fit_hmm(Topology(n_states=3), X)
    assert_allclose(fitted.transmat.sum(axis=1), 1)
    assert np.isfinite(fitted.model.score(X[:, None]))


def test_stickiness_adds_to_the_count_of_stays():
    X = returns_and_ranges()
    fitted = fit_hmm(Topology(fit=FitSpec(stickiness=500, pseudo_count=1, tol=1e-9)), X)
    counts = fitted.expect(X)[1] + 1 + 500 * np.eye(2)
    assert_allclose(fitted.transmat, counts / counts.sum(axis=1, keepdims=True), atol=1e-6)


def test_running_out_of_iterations_is_not_convergence():
    assert not fit_hmm(Topology(fit=FitSpec(n_iter=3)), returns_and_ranges()).converged


@given(
    seed=st.integers(0, 10_000),
    kind=st.sampled_from(["gaussian", "gmm", "student_t", "categorical", "poisson"]),
    covariance_type=st.sampled_from(COVARIANCE_TYPES),
    strategy=st.sampled_from(STRATEGIES),
    forbidden=st.sets(st.sampled_from(["ab", "ac", "ba", "bc", "ca", "cb"])),
)
def test_em_never_goes_down_and_keeps_the_topology(seed, kind, covariance_type, strategy, forbidden):
    topology = Topology(
        n_states=3,
        state_names=list("abc"),
        allowed_transitions=[(i, j) for i in "abc" for j in "abc" if i + j not in forbidden],
        emission=EmissionSpec(type=kind, covariance_type=covariance_type),
        init=InitSpec(strategy=strategy, seed=seed, n_starts=2),
        fit=FitSpec(n_iter=40),
    )
    X = random_hmm(seed, kind).sample(150, seed=seed)[0].astype(float)
    X[seed % 7 :: 11, 0] = np.nan
    fitted = fit_hmm(topology, X)
    assert (np.diff(fitted.history) >= 0).all()
    assert fitted.history[-1] > fitted.history[0]
    assert_allclose(fitted.transmat.sum(axis=1), 1)
    assert_allclose(fitted.smooth(X).sum(axis=1), 1)
    assert_array_equal(fitted.transmat > 0, topology.allowed)


@pytest.mark.parametrize(
    ("topology", "X", "options", "message"),
    [
        (Topology(), np.zeros((9, 2, 2)), {}, "X must have shape"),
        (Topology(), [], {}, "X must have shape"),
        (Topology(), ["up", "down"], {}, "X must be an array of numbers"),
        (Topology(), [1, 2, np.inf, 4], {}, "X holds an infinite"),
        (Topology(), [1, 2, np.nan, 4], {}, "X has 3 rows"),
        (Topology(), np.full(9, 0.1), {}, "column 0 of X is constant"),
        (Topology(), np.arange(9), {"lengths": [4, 4]}, "lengths"),
        (Topology(), np.arange(9), {"lengths": [9, 0]}, "lengths"),
        (Topology(), np.arange(9), {"seed": -1}, "seed"),
        (Topology(order_feature=1), np.arange(9), {}, "order_feature"),
        (emitting(n_features=2), np.arange(9), {}, "n_features is 2"),
        (emitting(type="categorical"), np.arange(9) / 2, {}, "X must be one column of whole numbers"),
        (emitting(type="categorical", n_symbols=8), np.arange(9), {}, "n_symbols=8"),
    ],
)
def test_bad_input_is_named(topology, X, options, message):
    with pytest.raises(ValueError, match=message):
        fit_hmm(topology, X, **options)


def test_a_joint_fit_loads_no_heavy_library():
    code = (
        "import sys, numpy; from models.hmm import Topology, fit_nhmm;"
        "X = numpy.random.default_rng(0).normal(size=2000); fit_nhmm(Topology(), X, abs(X), method='joint');"
        "assert not {'sklearn', 'hmmlearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[3])


def test_amounts_given_as_codes_are_refused_before_a_table_is_made_for_them():
    volumes = np.tile([3e8, 5e8], 50)
    with pytest.raises(ValueError, match="code 500000000, but at most 10,000"):
        fit_hmm(Topology(emission=EmissionSpec(type="categorical")), volumes)
