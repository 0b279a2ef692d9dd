"""What the nightly asks of a model: settings that fit, and a fit that walks forward."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from models.arrays import Floats, Ints
from models.bars import Bars

Refit = Literal["daily", "weekly", "monthly", "quarterly", "yearly"]
HORIZONS = (1, 5, 21)
QUANTILES = (0.01, 0.05, 0.25, 0.50, 0.75, 0.95, 0.99)


class UnsuitableData(ValueError):
    """These bars cannot support the model. The message is the reason that users read."""


@dataclass(frozen=True)
class Regimes:
    """Regimes of n days, each as known after that day's close. R is the number of regime names.

    Attributes
    ----------
    rank : (n,)
        The day's label, as an index into `Summary.regimes`.
    probabilities : (n, R)
        Filtered probabilities; None for a model that has none.
    transitions : (n, R, R)
        The chance of going from each regime today to each regime tomorrow.
    """

    rank: Ints
    probabilities: Floats | None = None
    transitions: Floats | None = None


@dataclass(frozen=True)
class Forecasts:
    """Forecasts made after each of n closes, of the log return over the next `horizon` trading days.

    `quantiles` has shape (n, 7), at the levels in `QUANTILES`; the other arrays have shape (n,).
    """

    horizon: int
    expected_return: Floats
    p_up: Floats | None = None
    volatility: Floats | None = None
    quantiles: Floats | None = None


@dataclass(frozen=True)
class Rows:
    """What a fit says about a run of days. Every value is finite."""

    regimes: Regimes | None = None
    forecasts: Sequence[Forecasts] = ()


@dataclass(frozen=True)
class Hindsight:
    """The best path through all of the bars, (T,), and the smoothed probability of each day's regime."""

    rank: Ints
    probability: Floats | None = None


@dataclass(frozen=True)
class TransitionTable:
    """A sparse table of moves between named states, one entry a move."""

    from_state: Sequence[str]
    to_state: Sequence[str]
    count: Floats
    probability: Floats


@dataclass(frozen=True)
class Summary:
    """What is stored about a fit. One is kept per symbol and night, so `parameters` stays small.

    `regimes` names the ranks, calmest or most bullish first. `parameters` becomes JSON and may hold arrays.
    """

    regimes: Sequence[str] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    log_likelihood: float | None = None
    bic: float | None = None
    converged: bool | None = None


class Fit(ABC):
    """A model's parameters, learnt from its training bars."""

    @abstractmethod
    def predict(self, bars: Bars, start: int) -> Rows:
        """Give the rows of ``bars[start:]`` in one causal pass.

        `bars` begins with the training bars, and `start` is the last of those or later. A row may depend
        on its own bar and earlier ones only: neither on later bars nor on `start`.
        """

    def summary(self) -> Summary:
        return Summary()

    def hindsight(self, bars: Bars) -> Hindsight | None:
        """Label every bar in the light of all of them. This looks ahead, on purpose."""
        return None

    def transition_table(self) -> TransitionTable | None:
        return None


class Model(BaseModel, ABC):
    """A model's settings: the keys of its ``[models.NAME]`` table.

    Fitting is deterministic: the same settings and bars give the same fit.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    labels_regimes: ClassVar[bool] = False

    train_years: float | None = Field(10, ge=1, description="Years of bars that a fit learns from.")
    refit: Refit = Field("quarterly", description="How often replayed history is refitted.")

    @abstractmethod
    def fit(self, bars: Bars) -> Fit:
        """Learn from at least a year of `bars`, or raise `UnsuitableData`."""

    def other_symbols(self) -> tuple[str, ...]:
        """The symbols that this model reads from `Bars.others`."""
        return ()

    def true_ranks(self, bars: Bars) -> Ints | None:
        """For a model whose state can be read off the bars: that state, and -1 where it is unknown."""
        return None
