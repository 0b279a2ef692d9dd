import numpy as np
import pytest

from tasks.report import write_report
from tasks.report.names import portfolio_page
from tasks.report.portfolio_data import scenario_title
from tests.tasks.report.browser.reading import (
    amount,
    cells,
    come_back,
    cut_off,
    cut_off_on_paper,
    figures,
    number,
    percent,
    spelt,
    traces,
)
from tests.tasks.report.sample import ODD_BOOK

pytestmark = pytest.mark.xdist_group("report")

BOOK = "portfolio = 'book'"


@pytest.fixture(scope="module")
def book(visit, morning_report):
    return visit(morning_report / portfolio_page("book"))


def test_risk_is_in_money_and_percent(book, morning):
    risks = morning.query(
        f"""SELECT value, volatility_money, volatility, var_95_money, var_95, var_99_money, var_99, es_975_money, es_975
        FROM current_portfolio_risk WHERE {BOOK} ORDER BY horizon"""
    )
    expected = [[amount(*row[at : at + 2]) for at in (1, 3, 5, 7)] for row in risks]
    assert [row[1:] for row in cells(book, "#risk")] == expected
    assert list(figures(book).values())[:3] == [f"{risks[0][0]:,.0f} USD", *expected[0][2:]]
    assert book.faults == []


def test_contributions_agree_and_a_short_is_a_hedge(book, morning):
    rows = morning.query(
        f"""SELECT symbol, regime, weight * value, weight, volatility_share, es_share * es_975_money, es_share
        FROM risk_contributions JOIN current_portfolio_risk USING (portfolio, date) JOIN current_regimes USING (symbol)
        WHERE {BOOK} AND horizon = 1 ORDER BY symbol"""
    )
    assert cells(book, "#holdings") == [
        [*row[:2], amount(*row[2:4]), percent(row[4], 1), amount(*row[5:], 1), ""] for row in rows
    ]
    assert rows[1][6] < 0
    assert book.inner_text("h1 + .lead").startswith("2 holdings, 1 of them short.")


def test_correlations_and_stress_tests_agree(book, morning):
    found = dict(
        morning.query(f"SELECT regime, correlation FROM correlations WHERE {BOOK} AND symbol_a < symbol_b")
    )
    kinds = ["calm", "volatile", "now"]
    assert book.locator("#correlations .lead b").all_inner_texts() == [f"{found[kind]:.2f}" for kind in kinds]
    for kind, title in [("calm", "in calm"), ("volatile", "in stress")]:
        pair = pytest.approx(found[kind], abs=1e-4)
        assert traces(book, f"Correlations {title}")[None]["z"] == [[None, pair], [pair, None]]
    tests = morning.query(
        f"""SELECT scenario, start_date, end_date, share_traded, return * value, return
        FROM stress_tests JOIN current_portfolio_risk USING (portfolio)
        WHERE {BOOK} AND horizon = 1 ORDER BY return, scenario"""
    )
    assert len(tests) > 9
    assert cells(book, "#stress") == [
        [scenario_title(what), spelt(start), spelt(end), percent(traded, 0), amount(*loss), ""]
        for what, start, end, traded, *loss in tests
    ]


def test_the_backtest_has_each_breach_and_each_models_light(book, morning):
    outcomes = morning.query(
        f"""SELECT outcome_date, actual_return, var_99, breach_01 FROM portfolio_outcomes
        WHERE {BOOK} AND model = 'correlated' AND horizon = 1 ORDER BY date"""
    )
    breaches = [row for row in outcomes if row[3]]
    drawn = traces(book, "Returns against their VaR")
    np.testing.assert_allclose(drawn["VaR 99%"]["y"], [row[2] for row in outcomes], atol=1e-6)
    assert drawn["Breach"]["x"] == [str(row[0]) for row in breaches]
    assert drawn["Breach"]["x"][-1] == "2018-02-05"
    book.click(".breaches summary")
    assert cells(book, ".breaches") == [
        [spelt(day), percent(r), percent(var)] for day, r, var, _ in breaches[::-1]
    ]

    lights = morning.query(
        f"""SELECT light, breaches, traffic_lights.n, rate.value, loss.value
        FROM traffic_lights JOIN metrics AS rate USING (model, period)
        JOIN metrics AS loss USING (symbol, model, horizon, period)
        WHERE {BOOK} AND symbol = portfolio AND period = 'all' AND horizon = 1
            AND rate.metric = 'breach_01' AND loss.metric = 'fz0' ORDER BY model"""
    )
    assert len(lights) == 3
    assert [row[1:5] for row in cells(book, "#baselines")] == [
        [light, f"{breached} of {days}", percent(rate), number(loss, ".3f")]
        for light, breached, days, rate, loss in lights
    ]
    assert figures(book)["Backtest"] == "{} {} of {} days breached".format(*lights[0])


def test_billions_are_not_cut_off_on_a_phone_or_on_paper(book):
    assert cut_off_on_paper(book) == []
    assert cut_off(book, 360) == []


def test_the_page_warns_once_it_is_stale(book):
    assert not book.is_visible("#out-of-date")
    come_back(book, "2018-02-15T12:00Z")
    assert book.is_visible("#out-of-date")


def test_weights_have_no_money_and_a_name_stays_text(visit, morning, morning_report):
    page = visit(morning_report / portfolio_page(ODD_BOOK))
    [(var,)] = morning.query(
        "SELECT var_99 FROM current_portfolio_risk WHERE portfolio = ? AND horizon = 1", ODD_BOOK
    )
    assert page.inner_text("h1").startswith(ODD_BOOK)
    assert figures(page)["1-day VaR 99%"] == percent(var)
    assert "USD" not in page.inner_text("main")
    assert "Cash is 25.0%" in page.inner_text("#holdings")
    assert page.faults == []


def test_a_portfolio_without_figures_says_why(visit, morning_report):
    reasons = {
        "typo": "it holds NOPE",
        "new": "regimes run makes them",
        "a": "its new holdings of 6 Feb 2018",
    }
    page = visit(morning_report / portfolio_page("new"))
    for name, reason in reasons.items():
        page.goto((morning_report / portfolio_page(name)).as_uri())
        assert reason in page.inner_text("main")
        assert "VaR" not in page.inner_text("main")
    assert page.faults == []


def test_500_holdings_make_a_short_page_whose_shares_still_sum_to_one(visit, morning, tmp_path):
    morning.con.execute(
        f"""INSERT INTO store.risk_contributions SELECT one.* REPLACE (
            'X' || i AS symbol, 0.0001 AS weight, if(i % 2, 1, -1) * 0.001 AS es_share, 0 AS volatility_share
        ) FROM store.risk_contributions AS one, range(498) AS more (i)
        WHERE {BOOK} AND symbol = 'A' AND date = '2018-02-05';
        INSERT INTO store.correlations
        SELECT 'book', 'correlated', regime, 'X' || a, 'X' || b, correlation, '2018-02-05'
        FROM range(498) AS first (a), range(498) AS second (b),
            (VALUES ('calm', 0.2), ('volatile', 0.6), ('now', -0.1)) AS kinds (regime, correlation)
        WHERE a < b"""
    )
    try:
        path = write_report(morning.con, tmp_path).parent / portfolio_page("book")
    finally:
        morning.query("DELETE FROM store.risk_contributions WHERE starts_with(symbol, 'X')")
        morning.query("DELETE FROM store.correlations WHERE starts_with(symbol_a, 'X')")
    assert path.stat().st_size < 300_000
    page = visit(path)
    rows = cells(page, "#holdings")
    assert (len(rows), rows[-1][0]) == (16, "485 others")
    shares = [float(row[4].split()[1].strip("%").replace("\N{MINUS SIGN}", "-")) for row in rows]
    assert sum(shares) == pytest.approx(100, abs=0.15)
    assert page.locator("#correlations .lead b").all_inner_texts() == ["0.20", "0.60", "\N{MINUS SIGN}0.10"]
    assert np.shape(traces(page, "Correlations in stress")[None]["z"]) == (10, 10)
    page.click("#all-holdings summary")
    assert len(cells(page, "#all-holdings")) == 500
    assert page.faults == []
