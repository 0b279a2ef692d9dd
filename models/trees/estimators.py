"""The array trees and their bagging, as scikit-learn regressors."""

from __future__ import annotations

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from models.alignment import column_names, require_same_rows
from models.arrays import Floats
from models.trees.kernels import add_predictions, grow

Seed = int | np.random.RandomState | np.random.Generator | None
_NO_DRAWS = np.empty(0)


class _ArrayRegressor(RegressorMixin, BaseEstimator):
    """Checks the input, and averages trees."""

    # scikit-learn's `feature_names_in_` leaves out names that are not strings, such as yfinance's pairs.
    _columns: list[str] | None = None

    def predict(self, X: ArrayLike) -> Floats:
        """Predict y.

        Parameters
        ----------
        X : array-like of shape (n, factors)
            After a fit on named columns, a data frame must have the same ones in the same order.

        Returns
        -------
        ndarray of shape (n,)
        """
        check_is_fitted(self)
        clean = _is_clean(_as_array(X), ndim=2)
        factors = _for_kernels(validate_data(self, X, reset=False, skip_check_array=clean))
        # scikit-learn's estimator checks demand that another order is refused, not aligned.
        if self._columns and (given := column_names(X)) and given != self._columns:
            raise ValueError(f"X must have the columns {self._columns} in that order, not {given}")
        trees, totals = self._trees(), np.zeros(len(factors))
        for tree in trees:
            add_predictions(tree, factors, totals)
        return totals / len(trees)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The coefficient of determination of the predictions.

        Parameters
        ----------
        X, y
            As for `fit`.
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        float
        """
        require_same_rows(X=X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def _trees(self) -> list[Floats]:
        raise NotImplementedError

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        require_same_rows(X=X, y=y)
        self._columns = column_names(X)
        factors, targets = _as_array(X), _as_array(y)
        if _is_clean(factors, ndim=2) and _is_clean(targets, ndim=1) and len(factors) == len(targets):
            validate_data(self, X, y, skip_check_array=True)
        else:
            factors, targets = validate_data(self, X, y, y_numeric=True)
        return _for_kernels(factors), _for_kernels(targets)


class _Tree(_ArrayRegressor):
    leaf_size: int
    max_depth: int | None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array-like of shape (n, factors)
        y : array-like of shape (n,)
            If both are pandas objects, they must have the same index.

        Returns
        -------
        self
        """
        X, y = self._training_rows(X, y)
        self.tree_ = grow(X, y, np.arange(len(y)), *self._limits(len(y)), self._draws(len(y))).copy()
        return self

    def _trees(self) -> list[Floats]:
        return [self.tree_]

    def _draws(self, n: int, generator: np.random.Generator | None = None) -> Floats:
        return _NO_DRAWS

    def _limits(self, n: int) -> tuple[int, int]:
        """The checked `leaf_size` and `max_depth`, for n rows."""
        leaf_size = _positive(self.leaf_size, "leaf_size")
        return leaf_size, n if self.max_depth is None else _positive(self.max_depth, "max_depth")


class CorrelationTreeRegressor(_Tree):
    """A regression tree that splits, at its median, the factor most correlated with y.

    Rows at or under the split value go left. Where the median is also the largest value, the split is at the
    next value down.

    Parameters
    ----------
    leaf_size : int, default 1
        A node with at most this many rows is a leaf, and predicts their mean.
    max_depth : int, optional
        The most splits between the root and a leaf; None for no limit.

    Attributes
    ----------
    tree_ : ndarray of shape (nodes, 4)
        Factor, split value, and how many rows further down the left and right children are. A leaf has
        factor -1 and its prediction as the split value.

    References
    ----------
    .. [1] Breiman, L., Friedman, J. H., Olshen, R. A. and Stone, C. J. (1984). Classification and Regression
       Trees. Wadsworth.

    Examples
    --------
    >>> from models import CorrelationTreeRegressor
    >>> tree = CorrelationTreeRegressor(leaf_size=2).fit([[1], [2], [3]], [10, 20, 60])
    >>> tree.predict([[2], [2.5]]).tolist()
    [15.0, 60.0]
    """

    def __init__(self, leaf_size: int = 1, max_depth: int | None = None) -> None:
        self.leaf_size = leaf_size
        self.max_depth = max_depth


class RandomTreeRegressor(_Tree):
    """A regression tree that splits, at its median, a factor drawn at random from those that vary.

    Parameters
    ----------
    leaf_size, max_depth
        As for `CorrelationTreeRegressor`.
    random_state : int, RandomState or Generator, optional
        Seeds the factors.

    Attributes
    ----------
    tree_ : ndarray of shape (nodes, 4)
        As for `CorrelationTreeRegressor`.

    References
    ----------
    .. [1] Geurts, P., Ernst, D. and Wehenkel, L. (2006). "Extremely randomized trees". Machine Learning.

    Examples
    --------
    >>> from models import RandomTreeRegressor
    >>> X = [[1, 9], [2, 7], [3, 8]]
    >>> RandomTreeRegressor(random_state=0).fit(X, [10, 20, 60]).predict(X).tolist()
    [10.0, 20.0, 60.0]
    """

    def __init__(self, leaf_size: int = 1, max_depth: int | None = None, random_state: Seed = None) -> None:
        self.leaf_size = leaf_size
        self.max_depth = max_depth
        self.random_state = random_state

    def _draws(self, n: int, generator: np.random.Generator | None = None) -> Floats:
        return (generator or _generator(self.random_state)).random(n)


class BaggedTreesRegressor(_ArrayRegressor):
    """The mean of trees, each grown on n rows drawn with replacement. Over random trees, a random forest.

    Parameters
    ----------
    estimator : CorrelationTreeRegressor or RandomTreeRegressor, optional
        The tree to grow; by default a `CorrelationTreeRegressor`.
    n_estimators : int, default 20
        The number of bags.
    random_state : int, RandomState or Generator, optional
        Seeds the bags and their trees' random factors.

    Attributes
    ----------
    trees_ : list of ndarray
        Each bag's tree, as `CorrelationTreeRegressor.tree_`.

    References
    ----------
    .. [1] Breiman, L. (1996). "Bagging predictors". Machine Learning.

    Examples
    --------
    >>> import numpy as np
    >>> from models import BaggedTreesRegressor, RandomTreeRegressor
    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> forest = BaggedTreesRegressor(RandomTreeRegressor(), random_state=0).fit(X[:300], X[:300, 0])
    >>> forest.score(X[300:], X[300:, 0]) > 0.9
    True
    """

    def __init__(
        self, estimator: _Tree | None = None, n_estimators: int = 20, random_state: Seed = None
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array-like of shape (n, factors)
        y : array-like of shape (n,)
            If both are pandas objects, they must have the same index.

        Returns
        -------
        self
        """
        tree = CorrelationTreeRegressor() if self.estimator is None else self.estimator
        if not isinstance(tree, _Tree):
            raise TypeError(
                "estimator must be a CorrelationTreeRegressor or a RandomTreeRegressor; "
                "sklearn.ensemble.BaggingRegressor takes any other"
            )
        bags = _positive(self.n_estimators, "n_estimators")
        X, y = self._training_rows(X, y)
        generator, n = _generator(self.random_state), len(y)
        limits = tree._limits(n)
        self.trees_ = [
            grow(X, y, generator.integers(n, size=n), *limits, tree._draws(n, generator)).copy()
            for _ in range(bags)
        ]
        return self

    def _trees(self) -> list[Floats]:
        return self.trees_


def _as_array(data: ArrayLike) -> np.ndarray:
    # pandas hands over `values` several times faster than it answers `asarray`.
    return np.asarray(getattr(data, "values", data))


def _is_clean(array: object, ndim: int) -> bool:
    """Whether scikit-learn's checks can be skipped. On a few hundred rows they take longer than the fit."""
    if type(array) is not np.ndarray or array.dtype.kind not in "fi":
        return False
    return array.ndim == ndim and array.size > 0 and bool(np.isfinite(array).all())


def _for_kernels(values: ArrayLike) -> Floats:
    """One memory layout, so that each kernel is compiled once."""
    return np.require(_as_array(values), np.float64, ["C", "A", "W"])


def _positive(value: int, name: str) -> int:
    return int(check_scalar(value, name, Integral, min_val=1))


def _generator(seed: Seed) -> np.random.Generator:
    # None means NumPy's global state, as everywhere in scikit-learn.
    return np.random.default_rng(check_random_state(None) if seed is None else seed)
