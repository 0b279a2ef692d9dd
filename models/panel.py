"""A portfolio's members side by side, as portfolio models read them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from models.arrays import Bools, Floats
from models.bars import Daily


@dataclass(frozen=True)
class Panel(Daily):
    """The members' cleaned bars on a portfolio's T sessions. Arrays have shape (T, N), a column a member.

    Each row holds what was known at that session's close, so a market that closes later is a day behind.

    Attributes
    ----------
    dates : (T,)
        The portfolio's sessions on which any member traded.
    symbols : (N,)
        All that the portfolio has ever held. A row may depend only on those held by then.
    close
        Each member's latest adjusted close; NaN before its first.
    traded
        Whether the member has had a bar since the session before.
    open, high, low, volume
        Of that bar, and NaN if there is none.
    weights
        Each member's share of the portfolio, by the holdings in force. Values and quantities drift with prices.
        The first weights also serve earlier days.
    fx
        For each member that is quoted in another currency, the rate (T,) by which its prices here were multiplied:
        the newest that was known at each close. So its `close` also moves on days when it has not traded.
    closes_only
        Whether `open`, `high`, `low` and `volume` were left blank. They cannot then be written to.
    others, series
        Covariates, (T,) each, as in `Bars`.
    needed
        For each `Need` of the model, the other model's value for each member's latest bar.

    Examples
    --------
    >>> from models.core.simulated import simulated_panel
    >>> panel = simulated_panel(300)
    >>> panel.returns.shape, bool(panel.traded.all())
    ((300, 4), False)
    """

    BY_DAY = (*Daily.BY_DAY, "traded", "weights")
    MAPPED = (*Daily.MAPPED, "fx")

    traded: Bools
    weights: Floats
    symbols: tuple[str, ...]
    periods_per_year: int = 252
    others: Mapping[str, Floats] = field(default_factory=dict)
    fx: Mapping[str, Floats] = field(default_factory=dict)
    closes_only: bool = False
