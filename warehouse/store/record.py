"""The record: what the models said on each day, and the fits behind it. A scope is a symbol or a portfolio."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from warehouse.tables import (
    Connection,
    append,
    columns_by_table,
    delete_symbols,
    identifier,
    staged_records,
    tidy_order,
)

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Table:
    """A table of models' output. `key` begins with the column that names the scope.

    With an `archive` it is part of the record. Without, each model's newest fit replaces its rows.
    """

    name: str
    key: tuple[str, ...]
    archive: str | None = None

    @property
    def scope(self) -> str:
        return self.key[0]


REGIMES = Table("store.regimes", ("symbol", "model", "date"), "archived_regimes")
FORECASTS = Table("store.forecasts", ("symbol", "model", "horizon", "date"), "archived_forecasts")
RISK = Table("store.portfolio_risk", ("portfolio", "model", "horizon", "date"), "archived_portfolio_risk")
CONTRIBUTIONS = Table(
    "store.risk_contributions", ("portfolio", "model", "date", "symbol"), "archived_risk_contributions"
)
PORTFOLIO_REGIMES = Table(
    "store.portfolio_regimes", ("portfolio", "model", "date"), "archived_portfolio_regimes"
)
CORRELATIONS = Table("store.correlations", ("portfolio", "model", "regime", "symbol_a", "symbol_b"))
STRESS_TESTS = Table("store.stress_tests", ("portfolio", "model", "scenario"))
HINDSIGHT = Table("store.hindsight", ("symbol", "model", "dates"))
TRANSITIONS = Table("transitions", ("symbol", "model", "from_state", "to_state"))

TABLES = (REGIMES, FORECASTS, RISK, CONTRIBUTIONS, PORTFOLIO_REGIMES)
SNAPSHOTS = (HINDSIGHT, TRANSITIONS, CORRELATIONS, STRESS_TESTS)
ROWS = "({})".format(
    " UNION ALL ".join(
        f"SELECT {table.scope} AS symbol, model, date, fit_id, trained_through, run_id, origin, flagged "
        f"FROM {table.name}"
        for table in TABLES
    )
)


class Span(NamedTuple):
    """A run of one model's days for one scope."""

    symbol: str
    model: str
    first_date: date
    last_date: date


@dataclass(frozen=True)
class Extent:
    """How far a model's rows for a scope reach, and whether a nightly has kept them up."""

    first: date
    last: date
    kept_up: bool


def extents(con: Connection, scopes: Sequence[str] | None = None) -> dict[tuple[str, str], Extent]:
    """By scope and model, for all scopes unless some are named."""
    rows = con.execute(
        f"""SELECT symbol, model, min(date), max(date), bool_or(origin <> 'replay') FROM {ROWS}
        {"" if scopes is None else "WHERE symbol IN ?::VARCHAR[]"} GROUP BY ALL""",
        [] if scopes is None else [list(scopes)],
    ).fetchall()
    return {(scope, model): Extent(*extent) for scope, model, *extent in rows}


def stored_dates(con: Connection, scope: str, runs: Sequence[int] | None = None) -> dict[str, list[int]]:
    """The days since 1970 on which each model has a row for `scope`; only those from `runs`, if given."""
    return dict(
        con.execute(
            f"""SELECT model, list(DISTINCT date - DATE '1970-01-01') FROM {ROWS}
            WHERE symbol = $1 AND ($2::INTEGER[] IS NULL OR run_id IN $2::INTEGER[]) GROUP BY model""",
            [scope, None if runs is None else list(runs)],
        ).fetchall()
    )


def one_column(
    con: Connection, symbols: Sequence[str], model: str, name: str, horizon: int | None
) -> dict[str, tuple[Any, Any]]:
    """By symbol, the dates and values of a column of forecasts, or with no `horizon`, of regimes."""
    from warehouse.store.prices import by_symbol

    table, only = (FORECASTS, f"AND horizon = {horizon:d}") if horizon else (REGIMES, "")
    value, source = identifier(name), table.name
    if name == "is_volatile":  # the last rank, of however many regimes its fit has
        value, source = "(rank = len(regimes) - 1)", f"{source} JOIN fits USING (symbol, model, fit_id)"
    rows = f"""(SELECT symbol, date, {value}::DOUBLE AS value FROM {source}
        WHERE symbol IN $1::VARCHAR[] AND model = $3 {only})"""
    found = by_symbol(con, rows, symbols, ["value"], parameters=[model])
    return {symbol: (dates, values[0]) for symbol, (dates, values) in found.items()}


def write(
    con: Connection,
    fits: Sequence[Mapping[str, Any]],
    rows: Mapping[Table, pa.Table],
    replaced: Sequence[Span],
    superseded: Sequence[tuple[str, str]],
    run_id: int,
) -> None:
    """Store what was fitted, inside the caller's transaction.

    The new rows take over the `replaced` days, and the snapshots of each `superseded` scope and model.
    """
    if replaced:
        _remove(con, replaced, run_id)
    if superseded:
        with staged_records(con, [{"scope": scope, "model": model} for scope, model in superseded]):
            for table in SNAPSHOTS:
                con.execute(
                    f"""DELETE FROM {table.name} AS old USING staged AS new
                    WHERE old.{table.scope} = new.scope AND old.model = new.model"""
                )
    if scopes := [fit["symbol"] for fit in fits]:
        with staged_records(con, fits):
            con.execute(
                """INSERT INTO fits BY NAME FROM staged
                ANTI JOIN (SELECT fit_id FROM fits WHERE train_end >= ? AND symbol BETWEEN ? AND ?) USING (fit_id)""",
                [min(fit["train_end"] for fit in fits), min(scopes), max(scopes)],
            )
    for table, new in rows.items():
        append(con, table.name, new, tidy_order(new.column_names) if table.archive else ())


def _remove(con: Connection, spans: Sequence[Span], run_id: int) -> None:
    with staged_records(con, [span._asdict() for span in spans]):
        for table in TABLES:
            within = f"""old.{table.scope} = new.symbol AND old.model = new.model
                AND old.date BETWEEN new.first_date AND new.last_date"""
            con.execute(
                f"""INSERT INTO {table.archive} BY NAME SELECT old.*, ? AS replaced_by_run_id
                FROM {table.name} AS old, staged AS new WHERE {within} AND old.origin <> 'replay'""",
                [run_id],
            )
            con.execute(f"DELETE FROM {table.name} AS old USING staged AS new WHERE {within}")


def drop_unused_fits(con: Connection) -> None:
    used = " UNION ".join(
        f"SELECT fit_id FROM {name}" for table in TABLES for name in (table.name, table.archive)
    )
    con.execute(f"DELETE FROM fits WHERE fit_id NOT IN ({used})")


def purge(con: Connection, symbols: Sequence[str]) -> None:
    """Delete every row of these symbols. What a portfolio has held stays the portfolio's."""
    for table, columns in columns_by_table(con).items():
        if "symbol" in columns and "portfolio" not in columns:
            delete_symbols(con, table, symbols)
