"""A fitted hidden Markov model whose transitions depend on covariates."""

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats
from models.hmm.covariates import Covariates, check_penalties, name_covariates
from models.hmm.estimators import joint, two_stage
from models.hmm.fitted import FittedModel
from models.hmm.logits import softmax
from models.hmm.training import Training

Method = Literal["two_stage", "joint"]


class NHMMFittedModel(FittedModel):
    """A `FittedModel` whose likelihood, BIC and decoding use covariates, as `fit_nhmm` returns it.

    Its methods need Z. Tomorrow's transition matrix is ``transition_matrices(Z)[-1]``.

    Attributes
    ----------
    base : FittedModel
        The fit with a constant matrix, from which both methods begin.
    A_t : ndarray of shape (T, K, K)
        The transition matrices of the training rows; ``A_t[t]`` is the step from t to t + 1.
    transmat : ndarray of shape (K, K)
        The matrix at the mean covariates. `model` holds this one, since hmmlearn knows no covariates.
    coefficients : ndarray of shape (K, K, 1 + P)
        Logits by from and to: the intercept, which is -inf for a forbidden move, then slopes per unit of Z.
    standard_errors : ndarray of shape (K, K, 1 + P)
        Those of `coefficients`, for ``joint``, from the observed information of the whole likelihood [2]_.
    covariate_names : list of str
        In the order of the slopes.
    covariate_mean, covariate_scale : ndarray of shape (P,)
        What standardised Z. A missing covariate counts as its mean.
    classifiers : dict of int to LogisticRegression
        For ``two_stage``, each state's regression. It takes Z in its own units.
    fallback_rows : dict of int to ndarray
        The constant row of each state that has too few moves, or too few kinds of move, for slopes.

    References
    ----------
    .. [1] Diebold, F. X., Lee, J.-H. and Weinbach, G. C. (1994). "Regime switching with time-varying
       transition probabilities". In Nonstationary Time Series Analysis and Cointegration.
    .. [2] Louis, T. A. (1982). "Finding the observed information matrix when using the EM algorithm". Journal
       of the Royal Statistical Society, Series B.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from models import Topology, fit_nhmm
    >>> rng = np.random.default_rng(0)
    >>> Z = pd.DataFrame({"stress": np.sin(np.arange(4000) / 20) + rng.normal(0, 0.1, 4000)})
    >>> X = rng.normal(0, np.where(Z.stress > 0, 4, 1))
    >>> fitted = fit_nhmm(Topology(), X[:3000], Z[:3000], method="joint")
    >>> tomorrow = fitted.filter(X, Z)[-1] @ fitted.transition_matrices(Z)[-1]
    >>> tomorrow.round(1).tolist()
    [1.0, 0.0]
    """

    # What a data frame's columns must be called, if not `covariate_names`. None lets any go by position.
    _columns: list[str] | None = None

    def __init__(
        self,
        training: Training,
        Z: ArrayLike,
        covariate_names: Sequence[str] | None,
        method: Method,
        min_transitions: int,
        regularization: float,
    ) -> None:
        if method not in ("two_stage", "joint"):
            raise ValueError(f"method must be 'two_stage' or 'joint', not {method!r}")
        if method != "joint" and training.em.known is not None:
            raise ValueError("states needs method='joint'")
        check_penalties(min_transitions, regularization)
        Z = name_covariates(covariate_names, Z)[1]
        covariates, design = Covariates.of(Z, covariate_names, len(training.X))
        self.covariate_names, self._columns = covariates.names, covariates.columns
        self._scaler = covariates.scaler
        self.covariate_mean, self.covariate_scale = self._scaler.mean, self._scaler.scale
        # Kept for `base`, `A_t` and the standard errors, which only a fit that is asked for them pays for.
        self.method, self._training, self._design = method, training, design

        if method == "joint":
            estimate = joint(training, design, min_transitions, regularization)
        else:
            estimate = two_stage(training, self.base, design, self._scaler, min_transitions, regularization)
        self._allowed, self._logits = training.topology.allowed, np.ascontiguousarray(estimate.coefficients)
        self.coefficients = self._scaler.in_own_units(self._logits)
        self.coefficients[~self._allowed, 0] = -np.inf
        transmat = softmax(self._logits, self._allowed, np.eye(len(design), 1))[..., 0]
        n_slopes = len(self.covariate_names) * int((self._allowed[estimate.driven].sum(axis=1) - 1).sum())
        n_parameters = training.n_parameters + n_slopes
        super().__init__(
            estimate.startprob, transmat, estimate.emissions, training, estimate.climb, n_parameters, Z
        )
        self._driven, self._regularization = estimate.driven, regularization
        self.classifiers = estimate.classifiers
        _name_classifiers(self.classifiers, Z)
        self.fallback_rows = {
            int(state): transmat[state].copy() for state in np.flatnonzero(~estimate.driven)
        }

    @cached_property
    def base(self) -> FittedModel:
        return self._training.fitted()

    @cached_property
    def A_t(self) -> Floats:
        return softmax(self._logits, self._allowed, self._design).transpose(2, 0, 1).copy()

    @cached_property
    def standard_errors(self) -> Floats:
        """(K, K, 1 + P): those of a joint fit's `coefficients`, allowing for the states being hidden.

        They are 0 where nothing was fitted, as for staying, and NaN where the data do not pin a coefficient down.
        """
        from models.hmm.information import logit_covariances

        if self.method != "joint":
            raise ValueError(
                "standard errors need method='joint': two_stage takes its Viterbi path for the truth, "
                "so its coefficients do not maximise the likelihood"
            )
        covariances = logit_covariances(
            self, self._training, self._design, self._logits, self._driven, self._regularization
        )
        return self._scaler.errors_in_own_units(covariances)

    def A_at(self, t: int) -> Floats:
        """The transition matrix of a training row. For new rows, use `transition_matrices`.

        Parameters
        ----------
        t : int
            The row's position in the training data.

        Returns
        -------
        ndarray of shape (K, K)
            ``A_t[t]``. For any other t there are no covariates, so it warns and gives ``base.transmat``.
        """
        if 0 <= t < len(self.A_t):
            return self.A_t[t]
        warnings.warn(
            f"row {t} is not among the {len(self.A_t)} training rows, so this is base.transmat, which has no "
            "covariates; for new rows use transition_matrices(Z), whose last matrix is tomorrow's",
            stacklevel=2,
        )
        return self.base.transmat

    def _matrices(self, Z: ArrayLike | None, n_rows: int) -> Floats:
        if Z is None:
            raise ValueError(f"Z is needed: this model's transitions depend on {self.covariate_names}")
        design = Covariates(self.covariate_names, self._columns, self._scaler).design(Z, n_rows)
        return softmax(self._logits, self._allowed, design)

    def _repr_html_(self) -> str:
        from models.hmm.display import to_html

        covariates = {
            "Covariates": ", ".join(self.covariate_names),
            "Method": self.method,
            "Fitted classifiers": self.n_states - len(self.fallback_rows),
            "Fallback rows": ", ".join(self.state_names[state] for state in self.fallback_rows) or "none",
        }
        return to_html(self, "Mean transition matrix", self.A_t.mean(axis=0), covariates)


class GMMNHMMFittedModel(NHMMFittedModel):
    """An `NHMMFittedModel` with a Gaussian mixture in each state, as `fit_gmm_nhmm` returns it.

    Attributes
    ----------
    emissions : Mixture
        Each state's sub-modes. Moves are between states, not between these.
    n_mix : int
        Sub-modes in each state.

    References
    ----------
    .. [1] Juang, B.-H., Levinson, S. E. and Sondhi, M. M. (1986). "Maximum likelihood estimation for
       multivariate mixture observations of Markov chains". IEEE Transactions on Information Theory.
    .. [2] Diebold, F. X., Lee, J.-H. and Weinbach, G. C. (1994). "Regime switching with time-varying
       transition probabilities". In Nonstationary Time Series Analysis and Cointegration.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from models import EmissionSpec, Topology, fit_gmm_nhmm
    >>> rng = np.random.default_rng(0)
    >>> Z = pd.DataFrame({"stress": np.sin(np.arange(4000) / 20) + rng.normal(0, 0.1, 4000)})
    >>> X = rng.normal(0, np.where(Z.stress > 0, 4, 1))
    >>> fitted = fit_gmm_nhmm(Topology(emission=EmissionSpec(type="gmm")), X, Z, method="joint")
    >>> fitted.n_mix, fitted.emissions.means.shape
    (2, (2, 2, 1))
    """


def _name_classifiers(classifiers: Mapping[int, Any], Z: ArrayLike) -> None:
    """Let scikit-learn check a data frame's columns. It knows only names that are all strings."""
    columns = list(getattr(Z, "columns", ()))
    if columns and all(isinstance(name, str) for name in columns):
        for classifier in classifiers.values():
            classifier.feature_names_in_ = np.array(columns, dtype=object)
