"""`regimes portfolio show`, and the line that a run prints for each portfolio."""

import shlex
from collections.abc import Sequence
from datetime import date

from flows.cli.summary import own_command
from flows.cli.terminal import print_table
from flows.wording import count, some
from tasks.portfolios.standing import Standing, standing
from warehouse.home import Home
from warehouse.published import open_up_to_date
from warehouse.store import current_portfolios as current
from warehouse.store import portfolios
from warehouse.store.problems import open_problems
from warehouse.tables import Connection

_MOST_CONTRIBUTIONS, _MOST_STRESS_TESTS = 10, 5


def show(home: Home, name: str | None) -> None:
    with open_up_to_date(home) as con:
        names = portfolios.names(con)
        if name is not None:
            portfolios.check_known([name], sorted({*names, portfolios.MARKET}))
            _print_portfolio(con, name)
            return
        print_portfolios(con, names)
        if set(names) <= {portfolios.MARKET}:
            print(f"You have no portfolios yet. Make one: {own_command()} portfolio set NAME FILE")


def print_portfolios(con: Connection, names: Sequence[str]) -> None:
    if names:
        print()
        print_table(
            ["portfolio", "date", "regime", "value", "1-day VaR 99%", "1-day ES 97.5%", "note"],
            (_line(con, name) for name in names),
            numeric=[False, False, False, True, True, True],
        )


def _line(con: Connection, name: str) -> list[str]:
    book, regime = standing(con, name), current.regime(con, name)
    if book.lack:
        day, label = map(str, regime[:2]) if regime and not book.newer_holdings else ("", "")
        return [name, day, label, "", "", "", "" if regime and name == portfolios.MARKET else book.lack]
    risk = book.risks[0]
    notes = ["flagged"] * risk.flagged + ["out of date"] * risk.stale
    losses = [_loss(risk.var_99, risk.value), _loss(risk.es_975, risk.value)]
    return [name, str(risk.date), regime[1] if regime else "", book.worth, *losses, ", ".join(notes)]


def _print_portfolio(con: Connection, name: str) -> None:
    book = standing(con, name)
    reasons = list(dict.fromkeys(problem.message for problem in open_problems(con) if problem.symbol == name))
    if not book.risks:
        has_regime = _print_regime(con, name)
        if name != portfolios.MARKET or not has_regime:
            print(f"{name} has {book.lack}. `{own_command()} run` makes them.")
    elif book.newer_holdings:
        _print_overtaken(name, book.newer_holdings, book.risks[0].date)
    else:
        _print_risk(con, book)
    if reasons:
        print("\nProblems:", *reasons, sep="\n  ")


def _print_overtaken(name: str, since: date, newest: date) -> None:
    print(
        f"{name} has no figures yet for its holdings of {since}. Those of {newest} are for earlier holdings."
    )
    redo = shlex.join(["backfill", f"--portfolio={name}", "--from", str(newest), "--replace"])
    if since <= newest:
        print(f"To redo that day:\n  {own_command()} {redo}")
    else:
        dated = shlex.join(["portfolio", "set", name, "FILE", "--date", str(newest)])
        print(f"The run after the next close gives them. To have them now, as if held on {newest}:")
        print(f"  {own_command()} {dated}\n  {own_command()} {redo}")


def _print_risk(con: Connection, book: Standing) -> None:
    name, first = book.name, book.risks[0]
    worth = f": {book.worth}" if book.worth else ""
    print(f"{name}, after the close of {first.date}{worth}{' (out of date)' * first.stale}")
    if first.flagged:
        print(
            f"A price or rate behind these figures has changed since; `{own_command()} status` gives the repair."
        )
    if old := [f"{symbol} ({day})" for symbol, day in current.unquoted(con, name, first.date)]:
        print(f"Counted at an old last price: {some(old)}")
    _print_regime(con, name)
    print()
    print_table(
        ["ahead", "volatility", "VaR 95%", "VaR 99%", "ES 97.5%"],
        (
            [
                count(r.horizon, "day"),
                *(_loss(x, r.value) for x in (r.volatility, r.var_95, r.var_99, r.es_975)),
            ]
            for r in book.risks
        ),
        numeric=[True] * 5,
    )
    shares = current.contributions(con, name, first.date)
    print()
    print_table(
        ["holding", "weight", "share of volatility", "share of ES"],
        ([symbol, *(f"{x:.1%}" for x in own)] for symbol, *own in shares[:_MOST_CONTRIBUTIONS]),
        numeric=[False, True, True, True],
    )
    if len(shares) > _MOST_CONTRIBUTIONS:
        print(
            f"These are the {_MOST_CONTRIBUTIONS} largest of {len(shares):,}; the rest are in risk_contributions."
        )
    if tests := current.stress_tests(con, name)[:_MOST_STRESS_TESTS]:
        print()
        print_table(
            ["stress test", "from", "to", "return", "traded then"],
            (
                [what, str(start), str(end), _loss(r, first.value), f"{traded:.0%}"]
                for what, start, end, r, traded in tests
            ),
            numeric=[False, False, False, True, True],
        )


def _print_regime(con: Connection, name: str) -> bool:
    if row := current.regime(con, name):
        day, regime, p_volatile, share, correlation = row
        facts = [f"p(volatile) {p_volatile:.0%}"]
        facts += [] if share is None else [f"{share:.0%} of members volatile"]
        facts += [] if correlation is None else [f"average correlation {correlation:.2f}"]
        print(f"Regime on {day}: {regime} ({', '.join(facts)})")
    return bool(row)


def _loss(fraction: float, value: float | None) -> str:
    return f"{fraction:.2%}" + (f" ({fraction * value:,.0f})" if value else "")
