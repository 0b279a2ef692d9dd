"""What the overview says about the symbols together."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from tasks.report.rendering import spelt
from warehouse.store import meta
from warehouse.store.model_settings import hashes_in_force
from warehouse.store.repairs import repairs
from warehouse.store.report import Row, records
from warehouse.tables import Connection

_MOST_TICKS = 6
_LISTED = 5


def overview(con: Connection, rows: Sequence[Row], names: set[str]) -> dict[str, Any]:
    """The template's variables on the symbols in `rows`. `names` are theirs and those of the portfolios shown."""
    published = meta.get(con, "published_at")
    labelled = [row for row in rows if row["regime"]]
    recent = [row for row in labelled if row["is_recent"]]
    dated = sorted(labelled or (row for row in rows if row["date"]), key=lambda row: row["stale_at"])
    moves = records(con, "moves")
    moved = {move["symbol"] for move in moves}
    return {
        "rows": rows,
        "newest": max((row["last_regime"] for row in labelled), default=None),
        # The page is out of date once half of its symbols are.
        "typical": dated[(len(dated) - 1) // 2] if dated else None,
        "published": published and datetime.fromisoformat(published),
        "counts": Counter(row["regime"] for row in rows),
        "changes": records(con, "changes"),
        "moves": [move for place, move in enumerate(moves) if place < _LISTED or move["is_shock"]],
        "compared": len(moves),
        "unsettled": sorted((r for r in recent if r["p_change"]), key=lambda r: -r["p_change"])[:_LISTED],
        "left_out": {
            "no regime yet": [row["symbol"] for row in rows if not row["regime"]],
            "over four days behind the rest": [row["symbol"] for row in labelled if not row["is_recent"]],
            "no forecast to measure the move by": [r["symbol"] for r in recent if r["symbol"] not in moved],
        },
        "strips": _strips(records(con, "strips")),
        "repairs": [
            repair
            for repair in repairs(con, hashes_in_force(con))
            if names.issuperset(repair.portfolios)
            and (not repair.symbols or names.intersection(repair.symbols))
        ],
    }


def _strips(paths: Sequence[Row]) -> dict[str, Any] | None:
    if not paths:
        return None
    start, days = paths[0]["start"], paths[0]["days"]
    by_symbol: dict[str, list[Row]] = {}
    for path in paths:
        by_symbol.setdefault(path["symbol"], []).append(path)
    regimes = {path["regime"] for path in paths}
    return {
        "start": start,
        "days": days,
        "ticks": _ticks(start, days),
        "paths": by_symbol,
        "regimes": regimes,
    }


def _ticks(start: date, days: int) -> list[tuple[float, str]]:
    """The labels of a time axis, each with its place from 0 to 1: years if they are enough, or finer."""
    span = [start + timedelta(day) for day in range(days)]
    months = {day: f"{day:%b %Y}" for day in span if day.day == 1}
    years = {day: str(day.year) for day in months if day.month == 1}
    mondays = {day: spelt(day) for day in span if day.weekday() == 0}
    marks = years if len(years) > 2 else months if len(months) > 2 else mondays
    most = _MOST_TICKS if marks is years else _MOST_TICKS // 2
    return [((day - start).days / days, label) for day, label in marks.items()][:: -(-len(marks) // most)]
