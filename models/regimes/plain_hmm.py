"""The baseline for regime metrics."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from models.arrays import Floats
from models.bars import Bars
from models.protocol import Fit, Model, Summary
from models.regimes.observations import observations, training_observations
from models.regimes.tables import regime_names
from models.unusual.fitting import fit_regimes

if TYPE_CHECKING:
    from models.hmm import HMM

# Where EM starts. The variances are shares of the returns' own.
_FIRST_STATE, _MOVES, _VARIANCES = (0.5, 0.5), (0.97, 0.03, 0.10, 0.90), (0.45, 3.0)
_MAX_STEPS, _TOLERANCE = 100, 0.05
_WIDEST_RETURN = 30  # standard deviations


class PlainHmm(Model):
    """The textbook two-state Gaussian HMM on returns, labelled by the most probable filtered state.

    The baseline for regime metrics. It takes the same steps of Baum-Welch as hmmlearn's `GaussianHMM`.
    Its label is not steadied, and it does not forecast.

    Parameters
    ----------
    train_years : float or None, default 10
        Years of bars that a fit learns from.
    refit : str, default "quarterly"
        How often replayed history is refitted.

    Examples
    --------
    >>> from arch.data import sp500
    >>> from models import Bars, PlainHmm
    >>> bars = Bars.from_frame(sp500.load())
    >>> fit = PlainHmm().fit(bars[:2400])
    >>> rank = fit.predict(bars[:2460], start=2399).regimes.rank
    >>> str(bars.dates[2459]), fit.summary().regimes[rank[-1]]
    ('2008-10-13', 'volatile')

    References
    ----------
    .. [1] Hamilton, J. D. (1989). A new approach to the economic analysis of nonstationary time series and
       the business cycle. Econometrica 57(2).
    .. [2] Rabiner, L. R. (1989). A tutorial on hidden Markov models and selected applications in speech
       recognition. Proceedings of the IEEE 77(2).
    """

    version = 3
    labels_regimes: ClassVar[bool] = True

    def fit(self, bars: Bars) -> Fit:
        return fit_regimes(self._fit, bars, n_regimes=2)

    def _fit(self, bars: Bars) -> Fit:
        from models.regimes.hidden_fit import HiddenFit

        observed = training_observations(bars, use_range=False)
        returns = observed[np.isfinite(observed)]
        hmm, converged = _baum_welch(returns)
        return HiddenFit(
            hmm,
            ranks=np.arange(2),
            read=lambda bars: (observations(bars, 1), None),
            training=bars,
            known=Summary(regime_names(2), {}, converged=converged),
            bic_penalty=6 * np.log(len(returns)),  # two each of means, variances and moves
        )


def _baum_welch(returns: Floats) -> tuple["HMM", bool]:
    """The model, calmer state first, and whether it converged. It takes plain steps, as hmmlearn does."""
    from models.hmm import HMM, FitSpec, Mixture, Topology
    from models.hmm.em import EM
    from models.hmm.emissions.mixture_em import MixtureEM
    from models.hmm.transitions import ConstantTransitions

    unit, topology = returns.std(), Topology(fit=FitSpec(pseudo_count=0.001))
    part = MixtureEM(topology, returns.clip(-_WIDEST_RETURN * unit, _WIDEST_RETURN * unit)[None])
    em = EM(topology, ConstantTransitions(topology), part, np.array([0, len(returns)]), fits_start=False)
    variances = np.reshape(_VARIANCES, (2, 1, 1, 1)) * unit**2
    guess = Mixture(np.ones((2, 1)), np.full((2, 1, 1), returns.mean()), variances)
    vector, before = np.concatenate((_FIRST_STATE, _MOVES, part.vector_of(guess))), -np.inf
    for _ in range(_MAX_STEPS):
        objective, vector = em.step(vector)
        if converged := objective < before + _TOLERANCE:
            break
        before = objective

    start, moves, emitting = em.split(vector)
    order = part.sort_keys(emitting).argsort()
    return HMM(start, moves.reshape(2, 2)[np.ix_(order, order)], part.emissions(emitting, order)), converged
