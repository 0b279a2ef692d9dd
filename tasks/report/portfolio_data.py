"""What a portfolio's page shows."""

import re
from typing import Any, NamedTuple

from tasks.portfolios.standing import Standing
from warehouse.store import current_portfolios as current
from warehouse.store.report import records
from warehouse.tables import Connection

# As many holdings as a heatmap holds on a phone.
_MOST_CORRELATED = 10
_SPELLINGS = {"ltcm": "LTCM", "us": "US", "monday": "Monday", "dot com": "Dot-com", "11": "11,"}
_PLACES = {"2": "second", "3": "third"}


class Holding(NamedTuple):
    symbol: str
    weight: float
    volatility_share: float
    es_share: float


def portfolio_data(con: Connection, book: Standing) -> dict[str, Any]:
    """The template's variables on a portfolio that has figures."""
    name, day = book.name, book.risks[0].date
    holdings = [Holding(*row) for row in current.contributions(con, name, day)]
    largest = [holding.symbol for holding in holdings[:_MOST_CORRELATED]]
    correlations = records(con, "portfolio/correlations", portfolio=name, symbols=largest)
    return {
        "holdings": holdings,
        "unquoted": current.unquoted(con, name, day),
        "largest": largest,
        "correlations": {row["regime"]: row for row in correlations},
        "stress_tests": [(scenario_title(what), *rest) for what, *rest in current.stress_tests(con, name)],
        "backtests": records(con, "portfolio/backtests", portfolio=name),
        "outcomes": records(con, "portfolio/outcomes", portfolio=name)[0],
    }


def scenario_title(scenario: str) -> str:
    """``worst_day_2`` is the second worst day, and ``us_downgrade_2011`` the US downgrade 2011."""
    title = re.sub(r"^(worst .+) ([23])$", lambda m: f"{_PLACES[m[2]]} {m[1]}", scenario.replace("_", " "))
    title = re.sub(rf"\b({'|'.join(_SPELLINGS)})\b", lambda m: _SPELLINGS[m[0]], title)
    return title[:1].upper() + title[1:]
