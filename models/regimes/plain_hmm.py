"""The baseline for regime metrics."""

from typing import ClassVar

import numpy as np

from models.bars import Bars
from models.protocol import Fit, Model, Summary
from models.regimes.observations import observations, training_observations
from models.unusual.fitting import fit_regimes

_MAX_STEPS = 100


class PlainHmm(Model):
    """hmmlearn's two-state `GaussianHMM` on returns, labelled by the most probable filtered state.

    The baseline for regime metrics. Its label is not steadied, and it does not forecast.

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

    version = 2
    labels_regimes: ClassVar[bool] = True

    def fit(self, bars: Bars) -> Fit:
        return fit_regimes(self._fit, bars, n_regimes=2)

    def _fit(self, bars: Bars) -> Fit:
        from hmmlearn.hmm import GaussianHMM

        from models.hmm import HMM, Mixture
        from models.regimes.hidden_fit import HiddenFit
        from models.regimes.tables import regime_names

        observed = training_observations(bars, use_range=False)
        returns = observed[np.isfinite(observed[:, 0])]
        # hmmlearn's priors suit data of unit size. They stop a lone outlier from emptying a transition row.
        unit = returns.std()
        peer = GaussianHMM(
            2, transmat_prior=1.001, n_iter=_MAX_STEPS, tol=0.05, params="tmc", init_params="",
            implementation="scaling",
        )  # fmt: skip
        peer.startprob_ = np.array([0.5, 0.5])
        peer.transmat_ = np.array([[0.97, 0.03], [0.10, 0.90]])
        peer.means_ = np.full((2, 1), returns.mean() / unit)
        peer.covars_ = np.array([[0.45], [3.0]])
        peer.fit(np.clip(returns / unit, -30, 30))  # further out, its densities underflow

        order = np.argsort(peer.covars_.ravel())
        emissions = Mixture(
            np.ones((2, 1)), peer.means_[order, None] * unit, peer.covars_[order, None] * unit**2
        )
        hmm = HMM(peer.startprob_, peer.transmat_[np.ix_(order, order)], emissions)
        return HiddenFit(
            hmm,
            ranks=np.arange(2),
            read=lambda bars: (observations(bars, 1), None),
            training=bars,
            known=Summary(regime_names(2), {}, converged=peer.monitor_.iter < _MAX_STEPS),
            bic_penalty=6 * np.log(len(returns)),  # two each of means, variances and moves
        )
