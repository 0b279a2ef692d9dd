"""Which symbols have fallen behind their market."""

from collections.abc import Sequence

import numpy as np

from tasks.prices import clock
from tasks.prices.calendars import load_calendar, spans
from tasks.prices.issues import Finding, record_findings
from warehouse.tables import Connection, transaction

# How long after a close its bar may take to appear.
GRACE = np.timedelta64(4, "h")


def note_stale(con: Connection, symbols: Sequence[str], run_id: int) -> list[str]:
    """Give the `symbols` whose newest bar is overdue, and keep just those in `data_issues` as ``stale``."""
    query = """SELECT symbol, calendar, max(date) FROM prices JOIN symbols USING (symbol)
        WHERE symbol IN ? GROUP BY ALL ORDER BY symbol"""
    newest = con.execute(query, [list(symbols)]).fetchall()
    needed = spans((name, np.array([date], "datetime64[D]")) for _, name, date in newest)
    calendars = {name: load_calendar(con, name, *span) for name, span in needed.items()}
    due = {name: c.sessions[c.closes(c.sessions) + GRACE <= clock.now()] for name, c in calendars.items()}
    findings: dict[str, list[Finding]] = {symbol: [] for symbol in symbols}
    for symbol, name, date in newest:
        missed = len(due[name]) - np.searchsorted(due[name], np.datetime64(date), side="right")
        if missed >= calendars[name].shortest_gap:
            findings[symbol] = [Finding(date, "stale", f"no bar since {date}, though sessions have closed")]
    with transaction(con):
        record_findings(con, findings, ["stale"], run_id)
    return sorted(symbol for symbol, found in findings.items() if found)
