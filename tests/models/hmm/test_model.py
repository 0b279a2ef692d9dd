import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.hmm import HMM, Categorical, Mixture
from tests.models.hmm.plain import assert_matches_enumeration, random_hmm

KINDS = ["gaussian", "gmm", "student_t", "categorical"]
LEFT_TO_RIGHT = np.triu(np.ones((3, 3)))


@pytest.mark.parametrize("allowed", [True, LEFT_TO_RIGHT])
@pytest.mark.parametrize("kind", KINDS)
def test_inference_equals_enumerating_every_path(kind, allowed):
    model = random_hmm(1, kind, allowed=allowed)
    assert_matches_enumeration(model, model.sample(6, seed=2)[0])


@pytest.mark.parametrize("kind", KINDS)
def test_missing_cells_are_integrated_out(kind):
    model = random_hmm(3, kind, n_features=3)
    X = model.sample(7, seed=4)[0].astype(float)
    X[0, 0] = X[2] = X[3, 1:] = X[5, -1] = X[6, 0] = np.nan
    assert_matches_enumeration(model, X)


def test_a_single_row_is_weighed_by_the_start_probabilities():
    assert_matches_enumeration(random_hmm(5), np.array([[0.5, -1.0]]))


@pytest.mark.parametrize("lengths", [None, [1, 1999, 1000]])
@pytest.mark.parametrize("kind", ["gaussian", "gmm", "categorical"])
def test_long_sequences_agree_with_hmmlearn(kind, lengths):
    model = random_hmm(6, kind)
    X = random_hmm(7, kind).sample(3000, seed=8)[0]
    assert model.score(X, lengths=lengths) == pytest.approx(model.model.score(X, lengths), rel=1e-11)
    assert_allclose(model.smooth(X, lengths=lengths), model.model.predict_proba(X, lengths), atol=1e-9)
    assert_array_equal(model.viterbi(X, lengths=lengths), model.model.predict(X, lengths))


def test_a_state_less_likely_than_a_float_can_hold_is_not_lost():
    emissions = Mixture([[1], [1]], [[[0]], [[30]]], np.ones((2, 1, 1, 1)))
    model = HMM([1, 0], [[0.9, 0.1], [0, 1]], emissions)
    X = np.repeat([0.0, 30.0, 0.0], [5, 10, 50])[:, None]
    assert model.score(X) == pytest.approx(model.model.score(X), rel=1e-12)
    assert_allclose(model.smooth(X), model.model.predict_proba(X), atol=1e-9)
    assert_allclose(model.filter(X)[[14, -1]], [[0, 1], [1, 0]], atol=1e-9)


def test_an_absurd_outlier_leaves_the_likelihood_exact():
    model = random_hmm(9)
    X = model.sample(200, seed=1)[0]
    X[[0, 100, -1]] = 1e4
    assert model.score(X) == pytest.approx(model.model.score(X), rel=1e-11)
    assert_allclose(model.filter(X).sum(axis=1), 1)


@pytest.mark.parametrize("kind", KINDS)
def test_later_rows_change_no_bit_of_the_filtered_probabilities(kind):
    model = random_hmm(10, kind)
    X = model.sample(700, seed=11)[0].astype(float)
    X[400::9, 0] = np.nan
    whole = model.filter(X)
    for end in (1, 2, 37, 399, 402, 699):
        assert_array_equal(model.filter(X[:end]), whole[:end])


def test_a_later_switch_to_logarithms_changes_no_bit_of_earlier_rows():
    model = random_hmm(1, allowed=LEFT_TO_RIGHT)
    X = model.sample(500, seed=2)[0]
    assert model.filter(X)[-1].min() < 1e-100
    for end in range(1, 60):
        assert_array_equal(model.filter(X[:end]), model.filter(X)[:end])


def test_samples_have_the_models_moves_and_moments():
    model = random_hmm(12, "gmm", allowed=1 - np.eye(3)[::-1] * [1, 0, 1])
    X, states = model.sample(20_000, seed=13)
    moves = np.histogram2d(states[:-1], states[1:], bins=3)[0]
    assert moves[0, 2] == moves[2, 0] == 0
    assert_allclose(moves / moves.sum(axis=1, keepdims=True), model.transmat, atol=0.03)
    assert_allclose([X[states == k].mean(axis=0) for k in range(3)], model.emissions.state_means, atol=0.15)
    assert_allclose([X[states == k].var(axis=0) for k in range(3)], model.emissions.state_variances, rtol=0.1)
    assert_array_equal(model.sample(50, seed=1)[0], pickle.loads(pickle.dumps(model)).sample(50, seed=1)[0])


def test_an_impossible_sequence_scores_minus_infinity_and_is_not_decoded():
    model = HMM([0.5, 0.5], np.full((2, 2), 0.5), Categorical([[0.5, 0.5, 0], [0.1, 0.9, 0]]))
    assert model.score([0, 2, 1]) == -np.inf
    for decode in (model.filter, model.smooth, model.viterbi):
        with pytest.raises(ValueError, match="X is impossible"):
            decode([0, 2, 1])


@pytest.mark.parametrize(
    ("build", "argument"),
    [
        (lambda: HMM([0.5, 0.6], np.eye(2), Categorical(np.eye(2))), "startprob"),
        (lambda: HMM([0.5, 0.5], np.eye(3), Categorical(np.eye(2))), "transmat"),
        (lambda: Categorical([[2, -1]]), "probabilities"),
        (lambda: Mixture([[1]], [0], [[[[1]]]]), "means"),
        (lambda: Mixture([[1]], [[[0, 0]]], [[[[1, 2], [2, 1]]]]), "covariances"),
        (lambda: Mixture([[1]], [[[0]]], [[[[1]]]], dof=[2]), "dof"),
        (lambda: random_hmm(0).filter(np.zeros((5, 3))), "X has 3 columns"),
        (lambda: random_hmm(0, "categorical").filter([0, 4]), "X holds code 4"),
        (lambda: random_hmm(0).sample(0), "n must"),
    ],
)
def test_bad_parameters_are_named(build, argument):
    with pytest.raises(ValueError, match=argument):
        build()


def test_one_pass_gives_what_the_separate_methods_give():
    model = random_hmm(0, "gmm", 3, 2)
    X = model.sample(200, seed=0)[0]
    inferred = model.infer(X, lengths=[50, 150])
    assert_array_equal(inferred.moves, model.expect(X, lengths=[50, 150])[1])
    assert_array_equal(inferred.smoothed, model.smooth(X, lengths=[50, 150]))
    assert_array_equal(inferred.filtered, model.filter(X, lengths=[50, 150]))
    assert inferred.log_likelihood == model.score(X, lengths=[50, 150])
