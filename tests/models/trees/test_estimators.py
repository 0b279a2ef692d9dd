import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from models.trees.estimators import BaggedTreesRegressor, CorrelationTreeRegressor, RandomTreeRegressor
from models.trees.sweep import leaf_size_sweep
from tests.data import reference_file

ESTIMATORS = [
    CorrelationTreeRegressor(),
    RandomTreeRegressor(),
    BaggedTreesRegressor(),
    BaggedTreesRegressor(RandomTreeRegressor()),
]


def plain_tree(X, y, leaf_size, depth):
    varying = [factor for factor in range(X.shape[1]) if np.ptp(X[:, factor])]
    if len(y) <= leaf_size or depth == 0 or not np.ptp(y) or not varying:
        return [[-1, y.mean(), 0, 0]]
    factor = max(varying, key=lambda factor: abs(np.corrcoef(X[:, factor], y)[0, 1]).round(10))
    values = X[:, factor]
    split = np.median(values)
    if split == values.max():
        split = values[values < split].max()
    left, right = (
        plain_tree(X[side], y[side], leaf_size, depth - 1) for side in (values <= split, values > split)
    )
    return [[factor, split, 1, len(left) + 1], *left, *right]


@pytest.fixture
def noisy():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(600, 5))
    return X, X[:, 0] - 0.5 * X[:, 3] + generator.normal(size=600)


@pytest.fixture
def istanbul():
    columns = pd.read_csv(reference_file("examples/Istanbul.csv")).iloc[:, 1:].to_numpy(float)
    return columns[:, :-1], columns[:, -1]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_estimators_pass_the_checks_of_scikit_learn(estimator):
    check_estimator(estimator)
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize(("leaf_size", "max_depth"), [(1, None), (7, None), (1, 3), (200, None)])
@pytest.mark.parametrize(
    "reshape",
    [np.asarray, np.round, lambda X: (X > -0.5) * 1.0, lambda X: np.sort(X, axis=0)[::-1], lambda X: X + 1e6],
    ids=["smooth", "tied", "mostly_largest", "falling", "far_from_zero"],
)
def test_the_tree_is_the_one_that_plain_recursion_grows(noisy, reshape, leaf_size, max_depth):
    X, y = reshape(noisy[0][:151]), noisy[1][:151]
    tree = CorrelationTreeRegressor(leaf_size, max_depth).fit(X, y).tree_
    assert_allclose(tree, plain_tree(X, y, leaf_size, max_depth or len(y)), rtol=1e-12, atol=1e-14)


def test_a_row_at_the_split_value_goes_left():
    tree = CorrelationTreeRegressor(leaf_size=2).fit([[1], [2], [3]], [10, 20, 60])
    assert_array_equal(tree.tree_, [[0, 2, 1, 2], [-1, 15, 0, 0], [-1, 60, 0, 0]])
    assert_array_equal(tree.predict([[2], [2.001]]), [15, 60])


def test_a_random_tree_draws_evenly_from_the_factors_that_vary(noisy):
    X, y = noisy
    X[:, 1:3] = 7.0
    roots = [RandomTreeRegressor(max_depth=1, random_state=seed).fit(X, y).tree_[0] for seed in range(600)]
    factors = np.array(roots)[:, 0].astype(int)
    assert_allclose(np.bincount(factors) / 600, [1 / 3, 0, 0, 1 / 3, 1 / 3], rtol=0.2)
    assert_allclose(np.array(roots)[:, 1], np.median(X, axis=0)[factors])
    assert_array_equal(RandomTreeRegressor(random_state=0).fit(X, y).predict(X), y)


def test_bagging_averages_trees_grown_on_resamples(noisy):
    X, y = noisy
    generator = np.random.default_rng(5)
    bags = [generator.integers(600, size=600) for _ in range(4)]
    plain = np.mean([CorrelationTreeRegressor(9).fit(X[bag], y[bag]).predict(X) for bag in bags], axis=0)
    assert_allclose(BaggedTreesRegressor(CorrelationTreeRegressor(9), 4, 5).fit(X, y).predict(X), plain)


def test_the_sweep_shows_small_leaves_overfitting_and_bagging_curing_it(noisy):
    tree = leaf_size_sweep(CorrelationTreeRegressor(), *noisy, 400, [1, 30, 400])
    assert tree.rmse_in[1] == 0
    assert tree.rmse_in.is_monotonic_increasing
    assert tree.rmse_out.idxmin() == 30
    assert np.isnan(tree.correlation_out[400])
    for bagged in (None, RandomTreeRegressor()):
        forest = leaf_size_sweep(BaggedTreesRegressor(bagged, random_state=0), *noisy, 400, [1, 400])
        assert forest.rmse_out[1] < min(0.9 * tree.rmse_out[1], forest.rmse_out[400])


def test_istanbul_gives_the_known_root_and_table(istanbul):
    X, y = istanbul
    assert_allclose(CorrelationTreeRegressor().fit(X[:321], y[:321]).tree_[0, :2], [7, 0.000550359])
    table = leaf_size_sweep(CorrelationTreeRegressor(), X, y, 321, [1, 5, 50])
    assert table.rmse_in.round(5).tolist() == [0, 0.00509, 0.00794]
    assert table.rmse_out[[5, 50]].tolist() == pytest.approx([0.00574, 0.00645], abs=1e-5)
    assert table.rmse_out[1] == pytest.approx(0.00733, abs=3e-5)  # every factor ties in a node of two rows
    assert table.correlation_out.round(2).tolist() == [0.69, 0.77, 0.66]


def test_twenty_bags_on_istanbul_give_the_known_error(istanbul):
    bagged = leaf_size_sweep(BaggedTreesRegressor(random_state=0), *istanbul, 321, [5]).loc[5]
    assert 0.0046 <= bagged.rmse_out <= 0.0048
    assert round(bagged.correlation_out, 2) == 0.83


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (CorrelationTreeRegressor(leaf_size=0), "leaf_size"),
        (RandomTreeRegressor(max_depth=1.5), "max_depth"),
        (BaggedTreesRegressor(n_estimators=0), "n_estimators"),
        (BaggedTreesRegressor(LinearRegression()), "estimator must be"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(noisy, estimator, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        estimator.fit(*noisy)
