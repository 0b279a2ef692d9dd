"""A fitted HMM as the nightly sees it: hidden states, grouped under named regimes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.bars import Bars
from models.hmm import HMM, Mixture
from models.hmm.inference import Inference
from models.protocol import Fit, Hindsight, Regimes, Rows, Summary, TransitionTable
from models.regimes.changes import steady_change_chances
from models.regimes.crashes import after_crash
from models.regimes.hindsight import clear_path
from models.regimes.labels import Steadied, steady
from models.regimes.observations import LOG_RANGE, RETURN
from models.regimes.predictive import forecast
from models.regimes.tables import full_table, rows_to_one, surely_volatile


class _Reading(NamedTuple):
    """What the HMM makes of T bars: its pass, the days after a crash, and the regimes' (T, R) and labels."""

    inferred: Inference
    crashed: Bools
    probabilities: Floats
    steadied: Steadied


@dataclass(frozen=True)
class HiddenFit(Fit):
    """Rows, hindsight and tables of any HMM whose K states each belong to one of R regimes.

    Attributes
    ----------
    ranks : (K,)
        The regime of each hidden state.
    read
        Gives the HMM's observations and its covariates, or None, from bars.
    training
        The bars that it learnt from. A night's rows and hindsight are of these too, so they are read once.
    known
        The regimes' names and whatever else the fitting found out.
    bic_penalty
        What BIC charges for the parameters, if `known` has no likelihood. It is then that of `training`.
    confidence
        See `steady_labels`.
    horizons
        Of the forecasts, if any.
    marks_crashes
        Whether the days `after_crash` are certain to be in the last regime.
    true_ranks
        Reads each day's regime off the bars, where that can be done. Hindsight then follows it.
    """

    hmm: HMM
    ranks: Ints
    read: Callable[[Bars], tuple[Floats, Floats | None]]
    training: Bars
    known: Summary
    bic_penalty: float | None = None
    confidence: float = 0.0
    horizons: Sequence[int] = ()
    marks_crashes: bool = False
    true_ranks: Callable[[Bars], Ints] | None = None

    @cached_property
    def _members(self) -> Floats:
        """(K, R): 1 where the state belongs to the regime."""
        return np.eye(len(self.known.regimes))[self.ranks]

    def predict(self, bars: Bars, start: int) -> Rows:
        inferred, _, probabilities, steadied = self._reading(bars)
        p_change = steady_change_chances(steadied, bars.dates[start:], len(self.training))

        is_constant = inferred.matrices.shape[2] == 1
        moves = (
            self.hmm.transmat if is_constant else inferred.matrices[:, :, start:].transpose(2, 0, 1).copy()
        )
        # The floor gives a row to a regime that today's bar has ruled out.
        joint = np.maximum(inferred.filtered[start:], 1e-300, order="C")[:, :, None] * moves
        transitions = rows_to_one(self._by_regime(joint))
        regimes = Regimes(steadied.labels[start:].copy(), probabilities[start:].copy(), transitions, p_change)
        if not self.horizons or not isinstance(self.hmm.emissions, Mixture):
            return Rows(regimes)
        # Covariates after today are unknown, so later days move as the training days did on average.
        later = self.hmm.transmat if is_constant else rows_to_one(self._weighted_moves)
        tomorrow = joint.sum(axis=1)
        return Rows(regimes, forecast(self.hmm.emissions, later, tomorrow, self.horizons))

    def hindsight(self, bars: Bars) -> Hindsight:
        inferred, crashed, _, steadied = self._reading(bars)
        smoothed = self._probabilities(inferred.smoothed, crashed)
        evidence = np.eye(smoothed.shape[1]).take(self.true_ranks(bars), 1).T if self.true_ranks else smoothed
        rank = clear_path(evidence, crashed, steadied.labels)
        return Hindsight(rank, smoothed[np.arange(len(rank)), rank])

    def summary(self) -> Summary:
        parameters = {"p_stay": np.diag(self._regime_moves), "modes": self._modes(), **self.known.parameters}
        summary = replace(self.known, parameters=parameters)
        if self.bic_penalty is None:
            return summary
        log_likelihood = self._on_training.log_likelihood
        return replace(summary, log_likelihood=log_likelihood, bic=self.bic_penalty - 2 * log_likelihood)

    def transition_table(self) -> TransitionTable:
        return full_table(self.known.regimes, self._by_regime(self._on_training.moves), self._regime_moves)

    @cached_property
    def _on_training(self) -> Inference:
        return self.hmm.infer(*self.read(self.training))

    @cached_property
    def _training_reading(self) -> _Reading:
        return self._labelled(self.training, self._on_training)

    def _reading(self, bars: Bars) -> _Reading:
        if bars is self.training:
            return self._training_reading
        return self._labelled(bars, self.hmm.infer(*self.read(bars)))

    def _labelled(self, bars: Bars, inferred: Inference) -> _Reading:
        crashed = after_crash(bars.returns) if self.marks_crashes else np.zeros(len(bars), bool)
        probabilities = self._probabilities(inferred.filtered, crashed)
        return _Reading(inferred, crashed, probabilities, steady(probabilities, self.confidence, bars.dates))

    def _probabilities(self, states: Floats, crashed: Bools) -> Floats:
        # Transposed, the days lie side by side in memory, which NumPy is much quicker at.
        return surely_volatile(np.minimum(self._members.T @ states.T, 1).T, crashed)

    def _by_regime(self, moves: Floats) -> Floats:
        return self._members.T @ moves @ self._members

    @cached_property
    def _weighted_moves(self) -> Floats:
        """(K, K): the training days' expected moves, in which a state that was never visited still has its row."""
        return self._on_training.moves + 1e-9 * self.hmm.transmat

    @cached_property
    def _regime_moves(self) -> Floats:
        return rows_to_one(self._by_regime(self._weighted_moves))

    def _modes(self) -> Mapping[str, Any]:
        """One entry for each component of each hidden state, as the view `fit_modes` reads them."""
        share = self._weighted_moves.sum(axis=1) / self._weighted_moves.sum()
        emissions = self.hmm.emissions
        if not isinstance(emissions, Mixture):
            return {"rank": self.ranks, "share": share}
        modes = {
            "rank": np.repeat(self.ranks, emissions.weights.shape[1]),
            "share": share[:, None] * emissions.weights,
            "mean_return": emissions.means[:, :, RETURN],
            "volatility": np.sqrt(emissions.variances[:, :, RETURN]),
        }
        if emissions.dof is not None:
            modes["dof"] = emissions.dof
        if emissions.means.shape[2] > LOG_RANGE:
            modes["daily_range"] = np.exp(emissions.means[:, :, LOG_RANGE])
        return {name: values.ravel() for name, values in modes.items()}
