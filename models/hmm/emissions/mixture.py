"""Real-valued emissions: in each state a Gaussian, a mixture of Gaussians, or a Student-t."""

import numpy as np
from numpy.typing import ArrayLike

from models.alignment import by_name
from models.arrays import Floats, Ints
from models.hmm.emissions.density import Density
from models.hmm.inputs import as_floats, as_probabilities, as_series


class Mixture:
    """Real-valued emissions: K states of M components each, over D features, in the data's own units.

    Parameters
    ----------
    weights : array-like of shape (K, M)
        Each component's share of its state. Rows sum to 1.
    means : array-like of shape (K, M, D)
        Each component's centre.
    covariances : array-like of shape (K, M, D, D)
        For Student-t components these are the scale matrices; the covariance is ``dof / (dof - 2)`` times more.
    dof : array-like of shape (K,), optional
        Degrees of freedom, above 2. None makes the components Gaussian.

    Attributes
    ----------
    n_states, n_mix, n_features : int
        K, M and D.
    feature_names : list of str or None
        The names of the columns that were fitted, if they had any.

    References
    ----------
    .. [1] Juang, B.-H., Levinson, S. E. and Sondhi, M. M. (1986). "Maximum likelihood estimation for
       multivariate mixture observations of Markov chains". IEEE Transactions on Information Theory.
    .. [2] Peel, D. and McLachlan, G. J. (2000). "Robust mixture modelling using the t distribution".
       Statistics and Computing.

    Examples
    --------
    >>> from models import Mixture
    >>> two_humps = Mixture(weights=[[0.5, 0.5]], means=[[[-1], [1]]], covariances=[[[[1]], [[1]]]])
    >>> two_humps.state_variances.tolist()
    [[2.0]]
    """

    feature_names: list[str] | None = None

    def __init__(
        self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike, dof: ArrayLike | None = None
    ) -> None:
        self.weights = as_probabilities(weights, "weights", ndim=2)
        self.means = as_floats(means, "means")
        self.covariances = as_floats(covariances, "covariances")
        self.dof = None if dof is None else as_floats(dof, "dof")
        self.n_states, self.n_mix = self.weights.shape
        if self.means.shape[:-1] != self.weights.shape or not np.isfinite(self.means).all():
            raise ValueError(f"means must be finite, of shape ({self.n_states}, {self.n_mix}, n_features)")
        self.n_features = self.means.shape[-1]
        shape = (*self.means.shape, self.n_features)
        if self.covariances.shape != shape or not _positive_definite(self.covariances):
            raise ValueError(f"covariances must be symmetric positive definite matrices, of shape {shape}")
        # Rounding leaves the two triangles a little apart, which hmmlearn refuses.
        self.covariances = (self.covariances + self.covariances.mT) / 2
        if self.dof is not None and not (self.dof.shape == (self.n_states,) and (self.dof > 2).all()):
            raise ValueError("dof must hold one number above 2 for each state")

    @property
    def variances(self) -> Floats:
        """(K, M, D): each component's variance."""
        variances = np.diagonal(self.covariances, axis1=2, axis2=3)
        return variances if self.dof is None else variances / (1 - 2 / self.dof)[:, None, None]

    @property
    def state_means(self) -> Floats:
        """(K, D): the mean of each state's whole distribution."""
        return (self.weights[..., None] * self.means).sum(axis=1)

    @property
    def state_variances(self) -> Floats:
        """(K, D): the variance of each state's whole distribution."""
        offsets = self.means - self.state_means[:, None]
        return (self.weights[..., None] * (self.variances + offsets**2)).sum(axis=1)

    def log_density(self, X: ArrayLike) -> Floats:
        """The log of each component's weight times its density, at the observed cells of each row.

        Parameters
        ----------
        X : array-like of shape (T, D) or (T,)
            Observations, oldest first, with NaN for missing cells.

        Returns
        -------
        ndarray of shape (K, M, T)
        """
        n = self.n_features
        density = Density(as_series(by_name(X, self.feature_names, "X"), "X", columns=n), self.weights.size)
        dof = None if self.dof is None else np.repeat(self.dof, self.n_mix)
        flat = density(
            self.weights.ravel(), self.means.reshape(-1, n), self.covariances.reshape(-1, n, n), dof
        )
        return flat.reshape(self.n_states, self.n_mix, -1)

    def sample(self, states: Ints, rng: np.random.Generator) -> Floats:
        """Draw one observation from each of `states`.

        Parameters
        ----------
        states : ndarray of int, of shape (T,)
        rng : numpy.random.Generator

        Returns
        -------
        ndarray of shape (T, D)
        """
        components = rng.multinomial(1, self.weights[states]).argmax(axis=1)
        lower = np.linalg.cholesky(self.covariances)[states, components]
        noise = np.matvec(lower, rng.standard_normal((len(states), self.n_features)))
        if self.dof is not None:
            noise *= np.sqrt(self.dof[states] / rng.chisquare(self.dof[states]))[:, None]
        return self.means[states, components] + noise


def _positive_definite(matrices: Floats) -> bool:
    variances = np.diagonal(matrices, axis1=-2, axis2=-1)
    if not (np.isfinite(matrices).all() and (variances > 0).all()):
        return False
    if np.count_nonzero(matrices) == variances.size:
        return True
    # Judged on correlations, since the features' units may lie many powers of ten apart.
    spreads = np.sqrt(variances)
    correlations = matrices / spreads[..., None] / spreads[..., None, :]
    return abs(correlations - correlations.mT).max() < 1e-8 and np.linalg.eigvalsh(correlations).min() > 0
