"""What a model can give. Each kind says what makes it valid, and how it is laid out as columns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Dates, Floats, Ints
from models.core.validation import check_horizon, check_names, finite, ranks, require, shares

QUANTILES = (0.01, 0.05, 0.25, 0.50, 0.75, 0.95, 0.99)
QUANTILE_COLUMNS = tuple(f"q{round(100 * level):02}" for level in QUANTILES)
# The chance of a loss beyond `var_975`, of which `es_975` is the mean.
SHORTFALL_LEVEL = 0.025
HINDSIGHT_YEARS = 10
# `p_change` looks this many sessions ahead.
CHANGE_SESSIONS = 5
# A hundredth of a basis point. DuckDB packs such numbers into half the room, and they are most of the file.
DECIMALS = 6
_HINDSIGHT_DECIMALS = 4

# A column is an array with an entry a row, `Lists`, one value for all rows, or None.
Columns = dict[str, Any]


class Lists(NamedTuple):
    """A column with a list in each row: all of their values end to end, and the length of each."""

    values: np.ndarray
    lengths: Ints


class Output(ABC):
    """Something that a model says about each of a run of days, as known after that day's close."""

    @abstractmethod
    def columns(self, days: int, names: Sequence[str]) -> Columns:
        """Lay the rows out as they are stored, or raise `BrokenModel` if they are not valid.

        Parameters
        ----------
        days
            How many days they must cover.
        names
            The fit's regimes.

        Returns
        -------
        dict
            By column. Rows that are not one a day have the column `day`, which counts from 0.
        """


class Snapshot(ABC):
    """Something that only the newest fit gives, and that the next one replaces."""

    @abstractmethod
    def columns(self, dates: Dates, fitted_on: np.datetime64, per_year: int, names: Sequence[str]) -> Columns:
        """As `Output.columns`. `dates` are those of the bars that the fit was shown."""


@dataclass(frozen=True)
class Regimes(Output):
    """Regimes of n days, each as known after that day's close. R is the number of regime names.

    Attributes
    ----------
    rank : (n,)
        The day's label, as an index into `Summary.regimes`: 0 is the calmest or most bullish.
    probabilities : (n, R)
        Filtered probabilities; None for a model that has none.
    transitions : (n, R, R)
        The chance of going from each regime today to each regime tomorrow.
    p_change : (n,)
        The chance that the label differs from today's on any of the next five sessions.

    Examples
    --------
    >>> import numpy as np
    >>> from models import Regimes
    >>> Regimes(np.array([0, 1])).columns(2, ["quiet", "wild"])["regime"].tolist()
    ['quiet', 'wild']
    """

    rank: Ints
    probabilities: Floats | None = None
    transitions: Floats | None = None
    p_change: Floats | None = None

    def columns(self, days: int, names: Sequence[str]) -> Columns:
        labels = _labels(_ranks(self.rank, days, names), names)
        p = shares("probabilities", self.probabilities, (days, len(names)), sum_to_one=True)
        moves = shares("transitions", self.transitions, (days, len(names), len(names)), sum_to_one=True)
        named = volatile = switch = None
        if p is not None:
            named, volatile = p[np.arange(days), labels["rank"]], p[:, -1]
            if moves is not None:
                switch = (p * (1 - np.diagonal(moves, axis1=1, axis2=2))).sum(axis=1)
        numbers = {
            "probability": named,
            "p_volatile": volatile,
            "p_switch": switch,
            "p_change": shares("p_change", self.p_change, (days,)),
            "probabilities": p,
            "transitions": moves,
        }
        return labels | {name: narrow(values, DECIMALS) for name, values in numbers.items()}


@dataclass(frozen=True)
class Forecasts(Output):
    """Forecasts made after each of n closes, of the log return over the next `horizon` trading days.

    Attributes
    ----------
    horizon
        From 1 to 252.
    expected_return, p_up, volatility : (n,)
        The mean, the chance of a rise and the standard deviation. The last two are optional.
    quantiles : (n, 7)
        At 1, 5, 25, 50, 75, 95 and 99%, never falling along a row; optional.
    var_975, es_975 : (n,)
        The 2.5% quantile of the simple return, and its mean below that; both or neither.

    Examples
    --------
    >>> import numpy as np
    >>> from models import Forecasts
    >>> Forecasts(1, np.zeros(2), p_up=np.array([0.5, 7])).columns(2, [])
    Traceback (most recent call last):
    models.core.validation.BrokenModel: p_up must lie between 0 and 1, and has 7
    """

    horizon: int
    expected_return: Floats
    p_up: Floats | None = None
    volatility: Floats | None = None
    quantiles: Floats | None = None
    var_975: Floats | None = None
    es_975: Floats | None = None

    def columns(self, days: int, names: Sequence[str]) -> Columns:
        mean = finite("expected_return", self.expected_return, (days,))
        require(mean is not None, "expected_return is missing")
        volatility = finite("volatility", self.volatility, (days,))
        require(volatility is None or (volatility >= 0).all(), "volatility is negative")
        quantiles = narrow(finite("quantiles", self.quantiles, (days, len(QUANTILES))), DECIMALS)
        require(quantiles is None or (np.diff(quantiles) >= 0).all(), "quantiles cross: each row must rise")
        var, shortfall = (
            narrow(finite(name, getattr(self, name), (days,)), DECIMALS) for name in ("var_975", "es_975")
        )
        require((var is None) == (shortfall is None), "var_975 and es_975 must be given together")
        require(var is None or (shortfall <= var).all(), "es_975 lies above var_975: a loss is negative")
        require(var is None or (shortfall >= -1).all(), "es_975 is below -1: it is a simple return")
        # A point forecast's sign is its signal, however small it is.
        is_distribution = volatility is not None or quantiles is not None
        return {
            "horizon": check_horizon(self.horizon),
            "expected_return": narrow(mean, DECIMALS if is_distribution else None),
            "p_up": narrow(shares("p_up", self.p_up, (days,)), DECIMALS),
            "volatility": narrow(volatility, DECIMALS),
            **{
                name: None if quantiles is None else quantiles[:, at]
                for at, name in enumerate(QUANTILE_COLUMNS)
            },
            "var_975": var,
            "es_975": shortfall,
        }


@dataclass(frozen=True)
class Hindsight(Snapshot):
    """The best path through all of the bars, (T,), and the smoothed probability of each day's regime."""

    rank: Ints
    probability: Floats | None = None

    def columns(self, dates: Dates, fitted_on: np.datetime64, per_year: int, names: Sequence[str]) -> Columns:
        """A row for each spell."""
        kept = slice(-HINDSIGHT_YEARS * per_year, None)
        rank = _ranks(self.rank, len(dates), names)[kept]
        p = narrow(shares("the probability in hindsight", self.probability, dates.shape), _HINDSIGHT_DECIMALS)
        edges = np.concatenate([[0], np.flatnonzero(rank[1:] != rank[:-1]) + 1, [len(rank)]])
        days = np.diff(edges)
        return _labels(rank[edges[:-1]], names) | {
            "dates": Lists(dates[kept], days),
            "probabilities": None if p is None else Lists(p[kept], days),
        }


@dataclass(frozen=True)
class TransitionTable(Snapshot):
    """A sparse table of moves between named states, one entry a move."""

    from_state: Sequence[str]
    to_state: Sequence[str]
    count: Floats
    probability: Floats

    def columns(self, dates: Dates, fitted_on: np.datetime64, per_year: int, names: Sequence[str]) -> Columns:
        moves = list(zip(map(str, self.from_state), map(str, self.to_state), strict=True))
        require(len(set(moves)) == len(moves), "the transition table lists a move twice")
        from_state, to_state = np.array(moves, dtype=object).reshape(-1, 2).T
        return {
            "from_state": from_state,
            "to_state": to_state,
            "as_of": fitted_on.item(),
            "count": finite("the count of transitions", np.asarray(self.count), (len(moves),)),
            "probability": shares(
                "the probability of transitions", np.asarray(self.probability), (len(moves),)
            ),
        }


def narrow(values: Floats | None, decimals: int | None = None) -> Any:
    """In single precision, as the warehouse keeps them."""
    if values is None:
        return None
    return (values if decimals is None else values.round(decimals)).astype(np.float32)


def _ranks(rank: Ints, days: int, names: Sequence[str]) -> Ints:
    check_names(names)
    return ranks(rank, days, len(names))


def _labels(rank: Ints, names: Sequence[str]) -> Columns:
    return {"regime": np.array(names, dtype=object)[rank], "rank": rank.astype(np.int8)}
