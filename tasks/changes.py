"""The regime changes that are news."""

from warehouse.tables import Connection


def live_changes(con: Connection, after_run: int) -> list[str]:
    """A line for each change of headline regime that a later run saw as it happened, rather than replayed."""
    rows = con.execute(
        """SELECT c.symbol, c.date, c.from_regime, c.to_regime
        FROM regime_changes AS c SEMI JOIN (
            SELECT symbol, model, date FROM store.regimes WHERE run_id > $1 AND origin = 'live'
        ) USING (symbol, model, date)
        ORDER BY c.date, c.symbol""",
        [after_run],
    ).fetchall()
    return [f"{symbol} went from {old} to {new} on {day}" for symbol, day, old, new in rows]
