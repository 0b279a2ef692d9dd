"""Where a portfolio stands, as the terminal and the report both tell it."""

from dataclasses import dataclass
from datetime import date

from warehouse.store import current_portfolios as current
from warehouse.store import portfolios
from warehouse.store.current_portfolios import Risk
from warehouse.tables import Connection


@dataclass(frozen=True)
class Standing:
    """`risks` are its newest, nearest horizon first. They do not hold for any `newer_holdings`."""

    name: str
    currency: str | None
    risks: list[Risk]
    newer_holdings: date | None

    @property
    def lack(self) -> str | None:
        """Why there are no figures to show, if so."""
        if self.newer_holdings:
            return "no figures yet for its new holdings"
        return None if self.risks else "no figures yet"

    @property
    def worth(self) -> str:
        """Empty for holdings that are weights."""
        value = self.risks[0].value
        return f"{value:,.0f} {self.currency}" if value else ""


def standing(con: Connection, name: str) -> Standing:
    portfolio, risks = portfolios.find(con, name), current.risk(con, name)
    newer = current.newer_holdings(con, name, risks[0].date) if risks else None
    return Standing(name, portfolio.currency if portfolio else None, risks, newer)
