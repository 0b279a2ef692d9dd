"""Portfolios and their dated holdings."""

import datetime
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from warehouse.errors import InputError
from warehouse.store import flags, record, symbols, work_queue
from warehouse.tables import Connection, append_records, column, columns_by_table, delete_symbols, transaction

MARKET = "market"


class Portfolio(NamedTuple):
    """With no `currency`, its members stay in their own."""

    portfolio: str
    calendar: str
    currency: str | None = None
    tracked: bool = True
    first_priced_on: datetime.date | None = None


class Holding(NamedTuple):
    """It was given as the last of the three amounts that it has. The others follow from that."""

    date: datetime.date
    symbol: str
    weight: float | None = None
    value: float | None = None
    quantity: float | None = None


def names(con: Connection) -> list[str]:
    return column(con, "SELECT portfolio FROM portfolios WHERE tracked ORDER BY portfolio")


def members(con: Connection, portfolios: Sequence[str]) -> list[str]:
    """All that these portfolios have ever held."""
    return column(
        con, "SELECT DISTINCT symbol FROM holdings WHERE portfolio IN ? ORDER BY 1", [list(portfolios)]
    )


def held_now(con: Connection, portfolios: Sequence[str]) -> list[str]:
    """What they hold today or will hold."""
    query = """SELECT DISTINCT symbol FROM holdings AS own WHERE portfolio IN ? AND date >= (
        SELECT coalesce(max(date), own.date) FROM holdings WHERE portfolio = own.portfolio AND date <= ?
    ) ORDER BY 1"""
    return column(con, query, [list(portfolios), datetime.date.today()])


def find(con: Connection, portfolio: str) -> Portfolio | None:
    query = f"SELECT {', '.join(Portfolio._fields)} FROM portfolios WHERE portfolio = ?"
    row = con.execute(query, [portfolio]).fetchone()
    return Portfolio(*row) if row else None


def holdings(con: Connection, portfolio: str) -> list[Holding]:
    query = f"SELECT {', '.join(Holding._fields)} FROM holdings WHERE portfolio = ? ORDER BY ALL"
    return [Holding(*row) for row in con.execute(query, [portfolio]).fetchall()]


def cash(con: Connection, portfolio: str) -> dict[datetime.date, float]:
    return dict(con.execute("SELECT date, value FROM store.cash WHERE portfolio = ?", [portfolio]).fetchall())


def rates(con: Connection, portfolio: str) -> dict[str, list[str]]:
    """The pairs that its rows have used, by the currency that they convert."""
    query = "SELECT currency, list(symbol ORDER BY symbol) FROM store.rates WHERE portfolio = ? GROUP BY ALL"
    return dict(con.execute(query, [portfolio]).fetchall())


def set_holdings(
    con: Connection, portfolio: str, calendar: str, day: datetime.date, weights: Mapping[str, float]
) -> None:
    """From `day` on the portfolio holds these, which are tracked."""
    rows = [Holding(day, symbol, weight) for symbol, weight in weights.items()]
    store(con, find(con, portfolio) or Portfolio(portfolio, calendar), rows, {})


def store(
    con: Connection, portfolio: Portfolio, new: Sequence[Holding], new_cash: Mapping[datetime.date, float]
) -> None:
    """Make these the holdings of their dates, and track them. Values and quantities come with `new_cash`."""
    name, days = portfolio.portfolio, sorted({holding.date for holding in new})
    if not symbols.not_known(con, [name]):
        raise InputError(f"{name} is a symbol, so it cannot name a portfolio")
    with transaction(con):
        before, held = as_given(con, name), members(con, [name])
        # The market's own later changes of members would undo these.
        con.execute(
            """DELETE FROM holdings WHERE portfolio = $1 AND date > $2
            AND portfolio IN (SELECT portfolio FROM portfolios WHERE automatic)""",
            [name, days[0]],
        )
        con.execute("DELETE FROM portfolios WHERE portfolio = ?", [name])
        append_records(con, "portfolios", [portfolio._replace(tracked=True)._asdict()])
        for table in ("holdings", "store.cash"):
            con.execute(f"DELETE FROM {table} WHERE portfolio = ? AND date IN ?", [name, days])
        append_records(con, "holdings", [{"portfolio": name, **holding._asdict()} for holding in new])
        append_records(
            con, "store.cash", [{"portfolio": name, "date": d, "value": v} for d, v in new_cash.items()]
        )
        symbols.add(con, sorted({holding.symbol for holding in new}))
        _forget_typos(con, held)
        after = as_given(con, name)
        changed = [day for day in days if before.get(day) != after[day]]
        if changed and before:
            is_first = changed[0] <= min(before)
            if is_first:
                con.execute("UPDATE portfolios SET first_priced_on = NULL WHERE portfolio = ?", [name])
            flags.holdings_changed(con, name, changed[0], is_first)
        work_queue.add(con, [name], "fill")
        work_queue.rows_changed(con, [name])


def _forget_typos(con: Connection, former: Sequence[str]) -> None:
    """A former member that its source does not know would fail every run from now on."""
    failed = column(
        con, "SELECT symbol FROM data_issues WHERE kind = 'fetch_failed' AND symbol IN ?", [list(former)]
    )
    if unknown := set(symbols.without_prices(con, failed)) - set(held_now(con, names(con))):
        symbols.remove(con, sorted(unknown), purge=False)


def as_given(con: Connection, portfolio: str) -> dict[datetime.date, object]:
    """By date, what the user said, without what was worked out from it."""
    rows = con.execute(
        """SELECT date, (
            any_value(cash.value), count(quantity),
            list((symbol, coalesce(quantity, holdings.value, weight)) ORDER BY symbol)
        )
        FROM holdings LEFT JOIN store.cash USING (portfolio, date) WHERE portfolio = ? GROUP BY date""",
        [portfolio],
    )
    return dict(rows.fetchall())


def set_calendar(con: Connection, portfolio: str, calendar: str) -> None:
    con.execute("UPDATE portfolios SET calendar = ? WHERE portfolio = ?", [calendar, portfolio])


def has_rows(con: Connection, portfolio: str) -> bool:
    return bool(column(con, "SELECT 1 FROM fits WHERE symbol = ? LIMIT 1", [portfolio]))


def check_known(portfolios: Sequence[str], known: Sequence[str]) -> None:
    for name in portfolios:
        if name not in known:
            hint = (
                f"choose from {', '.join(known[:20])}"
                if known
                else "`regimes portfolio set NAME FILE` makes one"
            )
            raise InputError(f"there is no portfolio {name!r}; {hint}")


def remove(con: Connection, portfolio: str, purge: bool) -> None:
    """Stop keeping it up; with `purge`, delete its holdings and rows too. Its members stay tracked."""
    if not find(con, portfolio):
        check_known([portfolio], names(con))
    with transaction(con):
        con.execute("UPDATE portfolios SET tracked = false WHERE portfolio = ?", [portfolio])
        _forget_typos(con, members(con, [portfolio]))
        for table in ("data_issues", "store.skips"):
            delete_symbols(con, table, [portfolio])
        if purge:
            record.purge(con, [portfolio])
            for table, columns in columns_by_table(con).items():
                if "portfolio" in columns:
                    con.execute(f"DELETE FROM {table} WHERE portfolio = ?", [portfolio])
        work_queue.add(con, [portfolio], "publish", "report")
