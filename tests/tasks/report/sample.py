"""The warehouses that the report's tests read."""

from datetime import date

import numpy as np

from models.registry import model_type
from tasks.files.amounts import Amounts
from tasks.files.holdings import HoldingsFile
from tasks.portfolios.setting import set_portfolio
from tasks.portfolios.valuing import conclude, settle
from tests.data import sample_prices
from tests.warehouses import PORTFOLIO_MODELS, Warehouse, default_models
from warehouse.store import meta, portfolios, symbols

ODD_SYMBOL = "O'X\"<B>&</SCRIPT><!--"
ODD_TEXT = "<b>%{x}</b> &amp; </script><!--<script>"
ODD_BOOK = "../Al's <b>&</script>"


def sample_warehouse():
    """^GSPC has months of rows, ONEDAY one day, the odd symbol too few bars for any and NOPRICES no bar."""
    names = "hmm plain_hmm gmm_nhmm discrete_hmm jump markov_chain decision_tree random_walk combined"
    models = default_models(*names.split()) | {"hmm3": model_type("hmm")(n_states=3)}
    warehouse = Warehouse(models, **{"^GSPC": sample_prices(last=800)}).nightly(history_years=0.5).evaluate()
    warehouse.load(ONEDAY=sample_prices("nasdaq", 400), **{ODD_SYMBOL: sample_prices(last=30)}).nightly()
    symbols.add(warehouse.con, ["NOPRICES"])
    del warehouse.models["jump"]
    warehouse.next_run()
    warehouse.query("UPDATE symbols SET currency = ? WHERE symbol = 'ONEDAY'", ODD_TEXT)
    warehouse.query(
        "INSERT INTO data_issues VALUES (?, NULL, 'fetch_failed', ?, 1, NULL)", ODD_SYMBOL, ODD_TEXT
    )
    meta.put(warehouse.con, "published_at", "2019-01-01T02:00:00+00:00")
    return warehouse.evaluate()


def morning_warehouse():
    """The morning after the fall of 5 February 2018, with the market and portfolios in each state.

    FUND has closes only and few of them, BEHIND stopped weeks ago, and NEWER has later prices but no regime.
    """

    def through(day, name="sp500", last=650):
        return sample_prices(name).query("date <= @day").tail(last)

    def night(day, last):
        prices = {"A": through(day, last=last), "B": through(day, "nasdaq", last)}
        warehouse.load(**prices, FUND=prices["B"].tail(300).assign(open=np.nan, high=np.nan, low=np.nan))
        books = [name for name in portfolios.names(con) if name != portfolios.MARKET]
        for name in books:
            settle(con, name)
        warehouse.nightly(history_years=1.1)
        for name in books:
            conclude(con, name, warehouse.run_id)

    models = default_models("hmm", "trend", "combined", *PORTFOLIO_MODELS)
    warehouse = Warehouse(models, market=True, A=through("2018-02-02"), B=through("2018-02-02", "nasdaq"))
    con = warehouse.load(BEHIND=through("2018-01-12", last=260)).con
    hold(con, "book", "value", {"A": 9e9, "B": -2e9})
    hold(con, ODD_BOOK, "weight", {"A": 0.5, "B": 0.25})
    hold(con, "a", "weight", {"A": 1.0})
    hold(con, "typo", "weight", {"A": 0.5, "NOPE": 0.5})
    night("2018-02-02", last=650)
    night("2018-02-05", last=1)
    warehouse.load(NEWER=through("2018-02-16", last=30))
    hold(con, "a", "weight", {"B": 1.0}, date(2018, 2, 6))
    hold(con, "new", "weight", {"B": 1.0})
    return warehouse.evaluate()


def hold(con, name, kind, amounts, since=date(2017, 6, 1)):
    column = Amounts(kind, np.array(list(amounts.values())))
    set_portfolio(con, name, HoldingsFile(list(amounts), [""] * len(amounts), None, [column]), since, "USD")
