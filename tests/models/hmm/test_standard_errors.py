from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from statsmodels.discrete.discrete_model import Logit
from statsmodels.tools.numdiff import approx_hess3
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

from models.hmm import Categorical, EmissionSpec, FitSpec, Mixture, Poisson, Topology, fit_nhmm
from models.hmm.forward_backward import ForwardBackward
from models.hmm.inputs import as_bounds
from tests.models.hmm.plain import random_hmm, returns_and_ranges

pytestmark = pytest.mark.filterwarnings("ignore::models.hmm.IdentifiabilityWarning")
EXACT = FitSpec(pseudo_count=0, tol=1e-10, n_iter=3000)
LEAVING = [0, 1], [1, 0]


def driven_states(rng, Z, n_states):
    states = np.zeros(len(Z), dtype=int)
    leaves, steps = rng.random(len(Z)) < expit(Z - 2.5), rng.integers(1, n_states, len(Z))
    states[1:] = np.cumsum(leaves * steps)[:-1] % n_states
    return states


def test_standard_errors_agree_with_statsmodels():
    data = returns_and_ranges(2500)
    X, Z = 100 * data[:, 0], data[:, 1]
    fitted = fit_nhmm(Topology(fit=EXACT), X, Z, method="joint", regularization=np.inf)
    # In statsmodels, row t drives the step into t, and the logits are those of moving to state 0.
    design = np.column_stack((np.ones(len(Z)), np.roll(Z, 1)))
    peer = MarkovRegression(X, k_regimes=2, switching_variance=True, exog_tvtp=design)
    logits = fitted.coefficients[:, 0] - fitted.coefficients[:, 1]
    start = np.r_[logits.T.ravel(), fitted.emissions.means.ravel(), fitted.emissions.variances.ravel()]
    theirs = peer.fit(start, cov_type="approx").bse[:4].reshape(2, 2).T
    # It draws the first state from the first matrix, where we fit it.
    assert_allclose(fitted.standard_errors[LEAVING], theirs, rtol=0.02)
    assert (fitted.standard_errors[[0, 1], [0, 1]] == 0).all()


def emissions_at(fitted, take):
    """The emissions moved by the numbers that `take(shape)` hands out, one for each free parameter."""
    old, spec = fitted.emissions, fitted.topology.emission
    if spec.type == "categorical":
        return Categorical(softmax(np.log(old.probabilities) + np.pad(take(2, 3), ((0, 0), (1, 0))), axis=1))
    if spec.type == "poisson":
        return Poisson(old.rates + take(*old.rates.shape))
    K, M, D = old.means.shape
    owners = (K, M) if spec.covariance_type != "tied" else (K, 1) if M > 1 else (1, 1)
    change = np.zeros((*owners, D, D))
    if spec.covariance_type in ("full", "tied"):
        change[..., *np.tril_indices(D)] = take(*owners, D * (D + 1) // 2)
    else:
        change[..., range(D), range(D)] = take(*owners, D if spec.covariance_type == "diag" else 1)
    return Mixture(
        softmax(np.log(old.weights) + np.pad(take(K, M - 1), ((0, 0), (1, 0))), axis=1),
        old.means + take(K, M, D),
        old.covariances + change + change.mT,
        None if old.dof is None else old.dof + take(K),
    )


def numerical_errors(fitted, X, Z, lengths, regularization):
    """From the Hessian of the penalised log-likelihood in every parameter, by brute force."""
    allowed = fitted.topology.allowed
    free = allowed & fitted.coefficients.any(axis=2)
    passes = ForwardBackward(fitted.n_states, fitted.n_mix, as_bounds(lengths, len(X)))
    design = np.vstack((np.ones(len(Z)), Z))

    def objective(step):
        numbers = iter(step)

        def take(*shape):
            return np.fromiter(numbers, float, np.prod(shape)).reshape(shape)

        logits = fitted.coefficients.copy()
        logits[free] += take(free.sum(), 2)
        density = emissions_at(fitted, take).log_density(X)
        assert next(numbers, None) is None
        at_mean = softmax(logits @ [1, Z.mean()], axis=1)
        prior = fitted.topology.prior_moves[allowed] @ np.log(at_mean[allowed])
        prior -= ((logits[..., 1] * Z.std()) ** 2).sum() / 2 / regularization
        return passes.filter(fitted.startprob, softmax(logits @ design, axis=1), density)[0] + prior

    hessian = approx_hess3(np.zeros(fitted.n_parameters - fitted.n_states + 1), objective, 1e-3)
    errors = np.zeros(fitted.coefficients.shape)
    errors[free] = np.sqrt(np.linalg.inv(-hessian).diagonal()[: 2 * free.sum()]).reshape(-1, 2)
    return errors


@pytest.mark.parametrize(
    ("kind", "covariance_type", "n_states", "n_features"),
    [
        ("gaussian", "full", 2, 2),
        ("gaussian", "tied", 2, 2),
        ("gaussian", "spherical", 2, 2),
        ("gaussian", "diag", 3, 1),
        ("gmm", "diag", 2, 1),
        ("gmm", "tied", 2, 1),
        ("student_t", "diag", 2, 1),
        ("categorical", "diag", 2, 1),
        ("poisson", "diag", 2, 2),
    ],
)
def test_they_equal_the_numerical_hessian_with_gaps_sequences_and_priors(
    kind, covariance_type, n_states, n_features
):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=600)
    emissions = random_hmm(4, kind, n_states, n_features).emissions
    X = emissions.sample(driven_states(rng, Z, n_states), rng).astype(float)
    X[::9, 0], Z, lengths = np.nan, 3 * Z + 2, [350, 250]
    names = [f"state_{k}" for k in range(n_states)]
    topology = Topology(
        n_states=n_states,
        emission=EmissionSpec(type=kind, covariance_type=covariance_type),
        allowed_transitions=[move for move in product(names, names) if move != ("state_2", "state_0")],
        fit=FitSpec(tol=1e-10, stickiness=5, n_iter=3000),
    )
    fitted = fit_nhmm(topology, X, Z, lengths=lengths, method="joint", regularization=0.5)
    assert_allclose(fitted.standard_errors, numerical_errors(fitted, X, Z, lengths, 0.5), rtol=2e-3)


def test_they_match_the_scatter_of_fits_to_states_that_overlap():
    scores = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        Z = rng.normal(size=3000)
        fitted = fit_nhmm(Topology(), rng.normal(0, 1 + 1.5 * driven_states(rng, Z, 2)), Z, method="joint")
        scores.append((fitted.coefficients[LEAVING] - [-2.5, 1]) / fitted.standard_errors[LEAVING])
    assert np.std(scores) == pytest.approx(1, abs=0.12)


def test_a_covariate_that_never_varies_has_no_standard_error_and_spoils_no_other():
    X, Z = returns_and_ranges().T
    alone, padded = (
        fit_nhmm(Topology(), X, covariates, method="joint", regularization=np.inf).standard_errors[LEAVING]
        for covariates in (Z, np.column_stack((Z, np.zeros(len(Z)))))
    )
    assert np.isnan(padded[:, 2]).all()
    assert_allclose(padded[:, :2], alone, rtol=1e-3)


def test_a_sub_mode_at_the_variance_floor_leaves_them_finite():
    X, Z = returns_and_ranges(2500).T
    X[::8] = 0
    fitted = fit_nhmm(Topology(emission=EmissionSpec(type="gmm")), X, Z, method="joint")
    assert fitted.emissions.variances.min() < 2e-3 * X.var()
    assert (fitted.standard_errors[LEAVING] > 0).all()


@pytest.mark.parametrize(("n_states", "min_transitions"), [(1, 10), (2, 5000)])
def test_slopes_that_were_not_fitted_have_errors_of_zero(n_states, min_transitions):
    X, Z = returns_and_ranges().T
    fitted = fit_nhmm(Topology(n_states=n_states), X, Z, method="joint", min_transitions=min_transitions)
    assert ((fitted.standard_errors > 0) == (fitted.coefficients != 0)).all()


def test_a_two_stage_fit_says_how_to_get_them():
    with pytest.raises(ValueError, match="method='joint'"):
        _ = fit_nhmm(Topology(), *returns_and_ranges().T).standard_errors


def test_with_every_state_known_the_fit_is_a_logistic_regression():
    rng = np.random.default_rng(0)
    Z, states = rng.standard_normal(3000), np.zeros(3000, int)
    for t in range(2999):
        states[t + 1] = states[t] ^ (rng.logistic() < Z[t] - 2)
    X = rng.normal(0, 1 + states / 10)
    fitted = fit_nhmm(Topology(), X, Z, method="joint", states=states, regularization=1e6)
    leaving = np.flatnonzero(states[:-1] == 0)
    peer = Logit(states[leaving + 1], np.column_stack([np.ones(len(leaving)), Z[leaving]])).fit(disp=0)
    assert_allclose(fitted.coefficients[0, 1], peer.params, rtol=0.01)
    assert_allclose(fitted.standard_errors[0, 1], peer.bse, rtol=0.01)
    with pytest.raises(ValueError, match="states needs method='joint'"):
        fit_nhmm(Topology(), X, Z, states=states)


@pytest.mark.parametrize("n_states", [2, 3])
def test_leaving_out_the_steps_between_known_states_changes_no_error(n_states, monkeypatch):
    rng = np.random.default_rng(0)
    Z = rng.standard_normal(3000)
    states = driven_states(rng, Z, n_states)
    X, known = rng.normal(states, 1), np.where(np.repeat(rng.random(1000), 3) < 0.6, states, -1)
    quick, whole = (
        fit_nhmm(Topology(n_states=n_states), X, Z, method="joint", states=known, lengths=[1000, 2000])
        for _ in range(2)
    )
    errors = quick.standard_errors
    monkeypatch.setattr("models.hmm.information._open_days", lambda *_: np.arange(3000))
    assert (errors[0, 1:] > 0).all()
    assert_allclose(errors, whole.standard_errors, rtol=1e-9)
