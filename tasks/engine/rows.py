"""Laying a fit's output out as rows of the warehouse's tables."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from models.arrays import Floats
from models.protocol import QUANTILES, Fit, Forecasts, Regimes, Rows, Summary
from models.walk import Segment
from tasks.engine.plan import Job

# A table's name, a number of rows and their columns, as `Columns.add` takes them.
Piece = tuple[str, int, dict[str, Any]]

HINDSIGHT_YEARS = 10
# A hundredth of a basis point. DuckDB packs such numbers into half the room, and they are most of the file.
_DISTRIBUTION_DECIMALS = 6
_QUANTILE_COLUMNS = [f"q{round(100 * level):02}" for level in QUANTILES]


def record_pieces(job: Job, segment: Segment, summary: Summary, rows: Rows, run_id: int) -> Iterator[Piece]:
    """The fit itself, and its regimes and forecasts on the segment's days."""
    fit_row = _fit_row(job, segment, summary)
    yield "fits", 1, fit_row
    dates = job.history.bars.dates[segment.days]
    kept = segment.days - segment.days[0]
    shared = {
        "symbol": job.symbol,
        "model": job.name,
        "date": dates,
        "fit_id": fit_row["fit_id"],
        "trained_through": fit_row["train_end"],
        "run_id": run_id,
        "origin": np.where(np.isin(segment.days, job.live), "live", "replay"),
        "flagged": False,
    }
    if rows.regimes:
        yield "store.regimes", len(kept), shared | _regime_columns(rows.regimes, summary, kept)
    sessions = job.history.sessions
    last_session = np.searchsorted(sessions, dates, side="right") - 1
    for forecasts in rows.forecasts:
        target = {"horizon": forecasts.horizon, "target_date": sessions[last_session + forecasts.horizon]}
        yield "store.forecasts", len(kept), shared | target | _forecast_columns(forecasts, kept)


def newest_pieces(job: Job, segment: Segment, fit: Fit, summary: Summary) -> Iterator[Piece]:
    """What only the newest fit gives: hindsight and its transition table."""
    bars, key = job.history.bars, {"symbol": job.symbol, "model": job.name}
    seen = bars[segment.train_start(job.model, bars.periods_per_year) : int(segment.days[-1]) + 1]
    if hindsight := fit.hindsight(seen):
        kept = np.arange(len(seen))[-HINDSIGHT_YEARS * bars.periods_per_year :]
        rank = hindsight.rank[kept]
        yield (
            "regimes_hindsight",
            len(kept),
            key
            | {
                "date": seen.dates[kept],
                "regime": np.array(summary.regimes, dtype=object)[rank],
                "rank": rank.astype(np.int8),
                "probability": _narrow(hindsight.probability, kept),
            },
        )
    if table := fit.transition_table():
        yield (
            "transitions",
            len(table.count),
            key
            | {
                "from_state": np.array(table.from_state, dtype=object),
                "to_state": np.array(table.to_state, dtype=object),
                "as_of": bars.dates[segment.fitted_on].item(),
                "count": np.asarray(table.count, dtype=float),
                "probability": np.asarray(table.probability, dtype=float),
            },
        )


def _fit_row(job: Job, segment: Segment, summary: Summary) -> dict[str, Any]:
    bars = job.history.bars
    row = {
        "symbol": job.symbol,
        "model": job.name,
        "train_start": bars.dates[segment.train_start(job.model, bars.periods_per_year)].item(),
        "train_end": bars.dates[segment.fitted_on].item(),
        "settings_hash": job.settings_hash,
        "regimes": list(summary.regimes) or None,
        "parameters": json.dumps(_plain(summary.parameters), separators=(",", ":"))
        if summary.parameters
        else None,
    }
    fit_id = int.from_bytes(hashlib.sha256(repr(row).encode()).digest()[:8]) >> 1
    scores = {"log_likelihood": summary.log_likelihood, "bic": summary.bic, "converged": summary.converged}
    return {"fit_id": fit_id, **row, **scores}


def _plain(value: Any) -> Any:
    """Parameters as JSON takes them, to six digits."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return float(f"{value:.6g}") if np.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _regime_columns(regimes: Regimes, summary: Summary, kept: np.ndarray) -> dict[str, Any]:
    p, moves = regimes.probabilities, regimes.transitions
    named = volatile = switch = None
    if p is not None:
        named, volatile = p[np.arange(len(p)), regimes.rank], p[:, -1]
        if moves is not None:
            switch = (p * (1 - np.diagonal(moves, axis1=1, axis2=2))).sum(axis=1)
    numbers = {
        "probability": named,
        "p_volatile": volatile,
        "p_switch": switch,
        "probabilities": p,
        "transitions": moves,
    }
    rank = regimes.rank[kept]
    labels = {"regime": np.array(summary.regimes, dtype=object)[rank], "rank": rank.astype(np.int8)}
    return labels | {name: _narrow(values, kept) for name, values in numbers.items()}


def _forecast_columns(forecasts: Forecasts, kept: np.ndarray) -> dict[str, Any]:
    quantiles = _narrow(forecasts.quantiles, kept, _DISTRIBUTION_DECIMALS)
    return {
        "expected_return": _narrow(forecasts.expected_return, kept),
        "p_up": _narrow(forecasts.p_up, kept, _DISTRIBUTION_DECIMALS),
        "volatility": _narrow(forecasts.volatility, kept, _DISTRIBUTION_DECIMALS),
        **{
            name: None if quantiles is None else quantiles[:, at] for at, name in enumerate(_QUANTILE_COLUMNS)
        },
    }


def _narrow(values: Floats | None, kept: np.ndarray, decimals: int | None = None) -> np.ndarray | None:
    if values is None:
        return None
    narrow = (values[kept] if decimals is None else values[kept].round(decimals)).astype(np.float32)
    if not np.isfinite(narrow).all():
        raise FloatingPointError("the model gave a value that is not a finite number")
    return narrow
