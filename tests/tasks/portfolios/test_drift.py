"""Values and quantities drift with prices, and changing them leaves the record alone."""

import numpy as np
import pandas as pd
import pytest

from tasks.engine.histories import portfolio_histories
from tests.data import sample_prices
from tests.tasks.portfolios.books import Books
from tests.tasks.prices.warehouse import scaled, store
from tests.warehouses import assert_same_rows
from warehouse.errors import InputError
from warehouse.store import portfolios
from warehouse.store.current_portfolios import newer_holdings
from warehouse.store.repairs import repairs

A, B = sample_prices(last=330), sample_prices("nasdaq", last=330)
SHARES = "symbol,quantity\nA,10\nB,-1\nCash,5000\n"
RISK = {"tables": ["store.portfolio_risk"], "ignore": ("run_id", "origin")}


@pytest.mark.parametrize(
    "text", [SHARES, f"symbol,value\nA,{10 * A.close[300]}\nB,{-B.close[300]}\nCash,5000\n"]
)
def test_weights_and_value_follow_prices_and_the_first_weights_serve_earlier_days(tmp_path, text):
    books = Books(tmp_path, A=A, B=B).set(text, A.date[300]).nightly()
    worth = np.column_stack([10 * A.close, -B.close])[np.maximum(np.arange(330), 300)]
    value = worth.sum(axis=1) + 5000
    np.testing.assert_allclose(books.panel().weights, worth / value[:, None])
    assert books.query("SELECT value FROM portfolio_values") == [(pytest.approx(value[-1]),)]
    assert books.held("value") == pytest.approx({"A": worth[0, 0], "B": worth[0, 1]})


@pytest.mark.parametrize("listed", [True, False])
def test_shares_bought_before_a_split_keep_their_worth_and_pence_are_hundredths(tmp_path, listed):
    books = Books(tmp_path)
    split = pd.DataFrame({"date": [A.date[310]], "kind": "split", "value": 4.0})
    as_traded = scaled(A, 4, slice(309), ["open", "high", "low", "close"])
    store(books.con, "A.L", A if listed else as_traded, actions=split if listed else None, calendar="XNYS")
    store(books.con, "B.L", scaled(B, 0.01, [300, 329]), calendar="XNYS")
    books.con.execute("UPDATE symbols SET currency = 'GBp'")
    books.set("symbol,quantity\nA.L,10\nB.L,3\n", A.date[300]).nightly()
    assert books.held("value") == pytest.approx({"A.L": 0.4 * A.close[300], "B.L": 0.03 * B.close[300]})
    value = 0.4 * A.close[329] + 0.03 * B.close[329]
    assert books.query("SELECT value FROM portfolio_values") == [(pytest.approx(value),)]


def test_quantities_set_before_their_prices_give_the_same_rows_nightly_and_replayed(tmp_path):
    books = Books(tmp_path).set(SHARES).nightly()
    assert books.held() == {"A": None, "B": None} and "A, B" in books.refusal
    assert "it holds B," in books.load(A=A[:-3]).nightly().refusal and books.days() == []
    assert books.load(B=B[:-3]).nightly(history_years=0.05).refusal is None
    assert books.query("FROM data_issues WHERE symbol = 'book'") == []
    stored = books.load(A=A, B=B).nightly().rows(**RISK)
    replayed = books.backfill(pd.Timestamp(books.days()[0]), replace=True).rows(**RISK)
    columns = ["date", "volatility"]
    assert_same_rows(*({"risk": rows["store.portfolio_risk"][columns]} for rows in (stored, replayed)))
    assert books.held("value")["A"] == pytest.approx(10 * A.close[329])


def test_a_book_with_no_net_value_is_counted_on_its_gross_exposure(tmp_path):
    books = Books(tmp_path, A=A, B=B).set("symbol,value\nA,100\nB,-100\n", A.date[300]).nightly()
    assert books.held() == {"A": 0.5, "B": -0.5} and books.outcome.is_gross
    gross = 100 * (A.close[329] / A.close[300] + B.close[329] / B.close[300])
    assert books.query("SELECT value FROM portfolio_values") == [(pytest.approx(gross),)]


def test_only_backdated_holdings_flag_rows_and_the_repair_clears_them(tmp_path):
    books = Books(tmp_path, A=A, B=B).set(SHARES, A.date[300]).nightly(history_years=0.05)
    before, newest = books.rows(**RISK), A.date[329].date()
    assert newer_holdings(books.set(SHARES, A.date[300]).con, "book", newest) is None
    assert_same_rows(before, books.set("symbol,weight\nA,1\n").nightly().rows(**RISK))
    assert newer_holdings(books.con, "book", newest) == books.outcome.dates[0]
    books.set("symbol,weight\nA,1\n", A.date[328])
    assert books.days("flagged") == ["2018-12-28", "2018-12-31"]
    [repair] = [one for one in repairs(books.con, {"move": ""}) if one.portfolios]
    assert repair.arguments == "backfill --portfolio=book --from 2018-12-28 --to 2018-12-31 --replace"
    assert books.backfill(A.date[328], replace=True).days("flagged") == []
    assert newer_holdings(books.con, "book", newest) is None
    assert books.query("SELECT max(date)::VARCHAR FROM portfolio_values") == [("2018-12-27",)]


def test_first_holdings_that_are_set_again_today_flag_nothing_but_outdate_the_figures(tmp_path):
    books = Books(tmp_path, A=A, B=B).set(SHARES).nightly()
    assert newer_holdings(books.con, "book", A.date[329].date()) is None
    assert books.set("symbol,weight\nA,1\n").days("flagged") == []
    assert newer_holdings(books.con, "book", A.date[329].date())
    with pytest.raises(InputError, match="has rows in USD"):
        books.set(SHARES, currency="EUR")
    with pytest.raises(InputError, match="A is a symbol"):
        books.set("symbol,weight\nB,1\n", name="A")


def test_removing_keeps_the_rows_unless_they_are_purged(tmp_path):
    books = Books(tmp_path, A=A, B=B).set(SHARES).nightly()
    portfolios.remove(books.con, "book", purge=False)
    assert (portfolios.names(books.con), books.days()) == ([], ["2018-12-31"])
    assert portfolios.names(books.set(SHARES).con) == ["book"]
    portfolios.remove(books.con, "book", purge=True)
    assert books.days() == books.query("FROM holdings") == books.query("FROM fits") == []
    assert books.query("SELECT count(*) FROM symbols WHERE tracked") == [(2,)]


def test_a_panel_of_recent_closes_is_the_end_of_the_whole_one(tmp_path):
    long = sample_prices(last=1500).reset_index(drop=True)
    in_pence = long.copy()
    in_pence.loc[1195:, ["open", "high", "low", "close", "adj_close"]] *= 100
    books = Books(tmp_path, LONG=long, PENCE=in_pence, GONE=long[:500], NEW=long[1250:])
    books.set("symbol,quantity\nLONG,1\nPENCE,2\nGONE,3\nNEW,4", long.date[1300])
    since = long.date[1200].date()
    [(_, history)] = portfolio_histories(books.con, ["book"], closes_since=since)
    recent, whole = (panel[panel.dates >= np.datetime64(since)] for panel in (history.data, books.panel()))
    assert recent.closes_only
    assert len(recent) == 300
    for name in ("dates", "traded", "returns", "weights"):
        np.testing.assert_array_equal(getattr(recent, name), getattr(whole, name))
