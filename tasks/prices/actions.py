"""Splits and dividends."""

from __future__ import annotations

import datetime
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from warehouse.tables import Connection

if TYPE_CHECKING:
    import pandas as pd

# One symbol's actions, by date and kind.
Actions = Mapping[tuple[datetime.date, str], float]


def actions_of(frame: pd.DataFrame | None) -> Actions:
    if frame is None:
        return {}
    dates = frame["date"].to_numpy().astype("datetime64[D]").tolist()
    rows = zip(dates, frame["kind"].tolist(), frame["value"].tolist(), strict=True)
    return {(date, kind): value for date, kind, value in rows if 0 < value < np.inf}


def read_actions(con: Connection, symbols: Sequence[str]) -> Mapping[str, Actions]:
    actions: dict[str, dict[tuple[datetime.date, str], float]] = {symbol: {} for symbol in symbols}
    query = "SELECT symbol, date, kind, value FROM corporate_actions WHERE symbol IN ? ORDER BY date"
    for symbol, date, kind, value in con.execute(query, [list(symbols)]).fetchall():
        actions[symbol][date, kind] = value
    return actions


def splits(actions: Actions) -> dict[datetime.date, float]:
    """New shares for one old, by date."""
    return {date: value for (date, kind), value in actions.items() if kind == "split"}
