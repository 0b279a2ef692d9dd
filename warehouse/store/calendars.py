"""The stored days of trading calendars, and the symbols that have fallen behind theirs."""

from __future__ import annotations

import datetime
from collections.abc import Mapping, Sequence

import numpy as np

from warehouse.tables import Connection, append, column


def read(con: Connection, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A calendar's days, which are sessions, on which the holidays are known, and when each closes."""
    rows = con.execute(
        """SELECT date, is_session, holidays_known, epoch(close_at)::BIGINT AS close_at FROM store.calendar_days
        WHERE calendar = ? AND holidays_known IS NOT NULL ORDER BY date""",
        [name],
    ).fetchnumpy()
    days, is_session, holidays_known, close_at = map(np.asarray, rows.values())
    return days.astype("datetime64[D]"), is_session, holidays_known, close_at.astype("datetime64[s]")


def first_day(con: Connection, name: str) -> datetime.date:
    [first] = column(con, "SELECT min(date) FROM store.calendar_days WHERE calendar = ?", [name])
    return first or datetime.date.max


def replace(con: Connection, name: str, columns: Mapping[str, np.ndarray]) -> None:
    """Columns whose names end in `_at` are times in UTC."""
    import pyarrow as pa

    con.execute("DELETE FROM store.calendar_days WHERE calendar = ?", [name])
    rows = {
        key: pa.array(values, pa.timestamp("s", "UTC") if key.endswith("_at") else None)
        for key, values in columns.items()
    }
    append(con, "store.calendar_days", pa.table({"calendar": pa.repeat(name, len(rows["date"])), **rows}))


def stale(con: Connection, symbols: Sequence[str], now: datetime.datetime) -> dict[str, datetime.date]:
    """The symbols whose next bar is overdue, each with the date of its newest."""
    rows = con.execute(
        """WITH newest AS (SELECT symbol, max(date) AS date FROM prices WHERE symbol IN ? GROUP BY symbol)
        SELECT symbol, date FROM newest JOIN symbols USING (symbol) JOIN store.calendar_days USING (calendar, date)
        WHERE stale_at < ? ORDER BY symbol""",
        [list(symbols), now],
    )
    return dict(rows.fetchall())
