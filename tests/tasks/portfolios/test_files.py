"""Holdings files as people have them."""

from datetime import date

import pandas as pd
import pytest

from tasks.files.holdings import MAX_SYMBOLS, read_holdings
from tests.tasks.portfolios.books import Books
from warehouse.errors import InputError

BROKER = """"Positions for account Individual ...123 as of 04:00 PM ET"

"Symbol","Description","Qty (Quantity)","Price","Mkt Val (Market Value)","% of Acct (% of Account)"
"AAPL","APPLE INC","1,200","$50.00","$60,000.00","60%"
"MSFT","MICROSOFT","(100)","$200.00","($20,000.00)","-20%"
"Cash & Cash Investments","--","--","--","$60,000.00","60%"
"Account Total","--","--","--","$100,000.00","100%"

"Prices are delayed by 15 minutes."
"""


@pytest.mark.parametrize(
    "text",
    [
        BROKER,
        "symbol,weight\naapl,0.6\nMSFT,-0.2\n",
        "```csv\nsymbol,weight\nAAPL,0.6\nMSFT,-0.2\n```\n",
        ",weight\nAAPL,0.6\nMSFT,-0.2\n",
        "Ticker,Weight\nAAPL,60%\nMSFT,(20%)\nCash,60%\nTotal,100%\n",
        "Ticker,Weight (%)\nAAPL,60\nMSFT,-20\n",
        "Symbol;Gewicht\nAAPL;60,0 %\nMSFT;-20,0 %\nSumme;40,0 %\n",
        "Symbol;Wert\nAAPL;60.000\nMSFT;20.000-\nBargeld;60.000\n;100.000\n",
        'symbol,value\nAAPL,"60,000"\nMSFT,"-20,000"\nUSD,"40,000"\nSPAXX**,"20,000"\n',
        "symbol,name,side,value\nAAPL,Apple,Long,6\nMSFT,Microsoft,Short,2\n,Cash,,6\n,Total,,10\n",
    ],
)
def test_one_book_in_many_spellings_has_the_same_weights(tmp_path, text):
    books = Books(tmp_path).set(text)
    assert books.held() == pytest.approx({"AAPL": 0.6, "MSFT": -0.2})
    assert books.query("SELECT symbol FROM symbols WHERE tracked ORDER BY 1") == [("AAPL",), ("MSFT",)]
    assert books.outcome.dates == [date.today()]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_workbooks_and_parquet_hold_dated_holdings(tmp_path, suffix):
    days = pd.to_datetime(["2018-01-02", "2018-01-02", "2018-06-01"])
    frame = pd.DataFrame({"date": days, "symbol": ["A", "B", "A"], "shares": [1.125, -20, 30]})
    path = tmp_path / f"book.{suffix}"
    frame.to_excel(path, index=False) if suffix == "xlsx" else frame.to_parquet(path)
    file = read_holdings(path)
    assert (file.symbols, list(file.dates)) == (["A", "B", "A"], list(days))
    assert [(one.kind, one.numbers.tolist()) for one in file.amounts] == [("quantity", [1.125, -20, 30])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("symbol,weight\nA,60\nB,40\n", "add up to 100 .* may be percents"),
        ("symbol,weight\nA,50\nB,-50\n", "may be percents"),
        ("symbol,weight\nA,60%\nB,0.4\n", "line 3: .* has no % sign"),
        ("symbol,weight\nA,0.5\na,0.5\n", "line 3: .* stands twice, also on line 2"),
        ("symbol,weight\nA,0.5\nB,\n", "line 3: .* is blank"),
        ("symbol,name,value\nA,a,5\n,Some bond,5\n", "line 3: symbol '' is blank"),
        ("symbol,value\nA,1,000\nB,2,000\n", "line 2 has 3 cells"),
        ("symbol,value\nA,5\nAAPL 01/17/2025 200 C,5\n", "unknown symbol"),
        ("symbol,value\nA,5\n#N/A,5\n", "unknown symbol"),
        ("symbol,value\nA,5\nBRK B,\n", "line 3: .* is blank"),
        ("symbol,value\nUS0378331005,5\n", "unknown symbol"),
        ("symbol,value\n^VIX,5\n", "nobody can hold"),
        ("symbol,value\nCash,5\n", "nothing but cash"),
        ("symbol,value\nA,$5\nBP.L,£5\n", "has values in"),
        ("symbol;quantity\nA;1.200\n", "pass --decimal"),
        ("symbol,price\nA,5\n", "Symbol and one of Weight, Value or Quantity"),
        ("date,symbol,qty\n2018-01-02,A,1\n2018-02-02,B,1\n2018-03-02,C,1\n", "purchases"),
        pytest.param(
            "symbol,qty\n" + "".join(f"S{n},1\n" for n in range(MAX_SYMBOLS + 1)), "limit", id="long"
        ),
    ],
)
def test_a_doubtful_file_is_refused_and_changes_nothing(tmp_path, text, message):
    books = Books(tmp_path)
    with pytest.raises(InputError, match=message):
        books.set(text)
    assert books.query("SELECT symbol FROM symbols UNION ALL SELECT portfolio FROM portfolios") == []


def test_values_in_several_currencies_give_way_to_quantities_and_foreign_cash_is_its_pair(tmp_path):
    text = "symbol,quantity,value,currency\nBRK.B,1,400,USD\nSAP.DE,2,300,EUR\nCash,,50,EUR\nCash,,70,USD\n"
    books = Books(tmp_path).set(text)
    assert books.held("quantity") == {"BRK-B": 1, "SAP.DE": 2, "EURUSD=X": 50}
    assert books.query("SELECT value FROM store.cash") == [(70,)]


@pytest.mark.parametrize(
    ("text", "chosen"),
    [
        ("symbol,weight\nBP.L,0.2\nVOD.L,0.2\n7203.T,0.2\n", ("GBP", "XLON")),
        ("symbol,weight\nBTC-USD,0.2\nAAPL,0.2\n", ("USD", "XNYS")),
        ("symbol,weight\nBTC-EUR,0.2\n", ("EUR", "24/7")),
        ("symbol,value\nAAPL,€5\n", ("EUR", "XNYS")),
        ("symbol,value\nRY.TO,$5\n", ("CAD", "XTSE")),
    ],
)
def test_the_currency_and_calendar_come_from_the_members_and_the_file(tmp_path, text, chosen):
    assert Books(tmp_path).set(text).query("SELECT currency, calendar FROM portfolios") == [chosen]


def test_values_in_dollars_are_not_taken_for_dirhams(tmp_path):
    with pytest.raises(InputError, match="the portfolio is in AED"):
        Books(tmp_path).set("symbol,value\nAAPL,$5\n", currency="AED")
