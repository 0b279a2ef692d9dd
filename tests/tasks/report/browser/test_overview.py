import re

import pytest

from tasks.report import write_report
from tasks.report.names import INDEX, symbol_page
from tests.tasks.report.browser.reading import (
    amount,
    cells,
    column,
    come_back,
    cut_off,
    cut_off_on_paper,
    figures,
    number,
    percent,
    spelt,
    traces,
)
from tests.tasks.report.sample import ODD_BOOK, ODD_SYMBOL, ODD_TEXT
from warehouse.store import market

pytestmark = pytest.mark.xdist_group("report")


@pytest.fixture(scope="module")
def page(visit, morning_report):
    return visit(morning_report / INDEX)


def names(page, part="#table"):
    return page.locator(f"{part} .name:visible").all_text_contents()


def test_it_opens_with_the_market_as_the_warehouse_has_it(page, morning):
    _, regime, since, *_ = market.current(morning.con)
    assert page.inner_text(".lead").strip() == f"The market is {regime} since {spelt(since)}."
    days, breadth, correlation, p_volatile, turbulence = zip(
        *morning.query(
            """SELECT date::VARCHAR, share_volatile, average_correlation, p_volatile, turbulence
            FROM market_regimes ORDER BY date"""
        ),
        strict=True,
    )
    assert [text.split()[0] for text in figures(page).values()][:4] == [
        percent(p_volatile[-1], 0),
        percent(breadth[-1], 0),
        f"{correlation[-1]:.2f}",
        f"{turbulence[-1]:.1f}",
    ]
    drawn = traces(page, "Regime, breadth and correlation")
    assert drawn["Breadth"]["x"] == list(days)
    assert drawn["Breadth"]["y"] == pytest.approx(breadth, abs=1e-4)
    assert drawn["Correlation"]["y"] == pytest.approx(correlation, abs=1e-4)
    assert page.faults == []


def test_no_line_or_shade_crosses_a_hole_in_the_stored_days(page):
    days = [{"date": day, "regime": "calm"} for day in ("2008-10-09", "2008-10-10", "2018-02-05")]
    [shade] = page.evaluate("days => shading(withHoles(days))", days)
    assert shade["x"][::2] == ["2008-10-08", "2008-10-10", "2018-02-04", "2018-02-05"]


def test_last_nights_shocks_and_changes_are_drawn(page, morning):
    shocks = morning.query(
        """SELECT symbol, exp(actual_return) - 1 FROM forecast_outcomes
        WHERE model = 'combined' AND horizon = 1 AND outcome_date = '2018-02-05' AND breach_01
        ORDER BY abs(actual_return - expected_return) / volatility DESC"""
    )
    assert len(shocks) == 3
    assert [line.split()[:3] for line in page.locator("#moves li").all_inner_texts()] == [
        [symbol, percent(move), "shock"] for symbol, move in shocks
    ]
    changed = column(morning, "SELECT symbol FROM regime_changes WHERE date = '2018-02-05' ORDER BY symbol")
    assert names(page, "#news") == changed != []
    assert figures(page)["Shocks last night"] == "3 of 3"
    assert figures(page)["Changes of regime"] == f"{len(changed)} last night"


def test_newer_prices_without_a_regime_neither_date_the_page_nor_hide_the_news(page):
    assert page.inner_text("h1 .quiet") == "5 Feb 2018"
    assert names(page, "#moves") and names(page, "#unsettled")
    assert page.locator("#left-out div").all_inner_texts() == [
        "Left out, no regime yet: NEWER, NOPE",
        "Left out, over four days behind the rest: BEHIND",
    ]
    assert names(page, "#table tr:has(.stale:visible)") == ["BEHIND", "NEWER", "NOPE"]


def test_a_symbols_row_agrees_with_the_views(page, morning):
    [(regime, since, days, trend, p_volatile, p_change, volatility, var, close, move)] = morning.query(
        """SELECT regime, since, days, trend, p_volatile, p_change, volatility * sqrt(252), var_95, close,
            exp(log_return) - 1
        FROM current_regimes JOIN current_forecasts USING (symbol, date) JOIN prices USING (symbol, date)
        JOIN encodings USING (symbol, date) WHERE symbol = 'A' AND horizon = 1"""
    )
    assert cells(page, "#table")[0] == [
        *("A", regime, spelt(since), str(days), trend, percent(p_volatile, 0)),
        *(percent(share, 1) for share in (p_change, volatility, var)),
        *(f"{close:,.2f}", percent(move), "5 Feb 2018"),
    ]


def test_each_portfolio_has_a_line_with_its_risk_or_why_it_has_none(page, morning):
    lines = {line[0]: line[1:] for line in cells(page, "#portfolios")}
    query = """SELECT regime, value, var_99_money, var_99, es_975_money, es_975, light
        FROM current_portfolio_risk JOIN portfolio_regimes USING (portfolio, date) JOIN traffic_lights USING (portfolio)
        WHERE portfolio = ? AND horizon = 1 AND traffic_lights.model = 'correlated' AND period = 'all'"""
    [(regime, value, *losses, light)] = morning.query(query, "book")
    assert lines.pop("book") == [
        regime,
        f"{number(value, ',.0f')} USD",
        amount(*losses[:2]),
        amount(*losses[2:]),
        light,
        "5 Feb 2018",
    ]
    [(_, _, _, var, _, shortfall, _)] = morning.query(query, ODD_BOOK)
    assert lines.pop(ODD_BOOK)[1:4] == ["weights", percent(var), percent(shortfall)]
    assert lines.pop("typo failed")[0].startswith("no figures yet: it holds NOPE")
    assert lines == {"a": ["no figures yet for its new holdings"], "new": ["no figures yet"]}


def test_dates_are_spelt_one_way(page):
    text = re.sub("regimes backfill .*", "", page.inner_text("main"))
    assert not re.findall(r"\d{4}-\d\d|\b0\d [A-Z]|Sept", text)
    assert page.evaluate("day('2017-09-04')") == "4 Sep 2017"


def test_no_column_is_lost_on_a_small_screen_or_on_paper(page):
    row = cells(page, "#table")[0]
    page.emulate_media(media="print")
    assert cells(page, "#table")[0] == row
    assert cut_off_on_paper(page) == []
    for width in (860, 390, 360, 1280):
        assert cut_off(page, width) == []
        assert page.locator("#table tr[data-symbol=A] td:visible").count() == len(row)


def test_it_warns_at_the_top_from_the_hour_that_the_warehouse_calls_stale(page):
    # The next session closes at 21:00 on the 6th, and has a day's grace.
    come_back(page, "2018-02-07T20:55Z")
    assert not page.is_visible("#out-of-date")
    assert page.inner_text("#stale-count") == "3 stale."
    come_back(page, "2018-02-07T21:05Z")
    assert page.inner_text("#out-of-date").startswith("Out of date. These figures are from 5 Feb 2018")
    assert page.is_visible("#out-of-date") and page.is_visible("#market .stale")
    assert page.inner_text("#stale-count") == "6 stale."
    assert names(page, "#portfolios tr:has(.stale:visible)") == [ODD_BOOK, "book"]


def test_it_sorts_and_searches_by_touch_and_keeps_both_on_going_back(visit, sample, report):
    page = visit(report / INDEX, phone=True)
    assert names(page) == ["NOPRICES", ODD_SYMBOL, "ONEDAY", "^GSPC"]
    assert ODD_TEXT in page.inner_text("#problems")
    riskiest = column(sample, "SELECT symbol FROM current_forecasts WHERE horizon = 1 ORDER BY var_95")
    for expected in (riskiest, riskiest[::-1]):
        page.get_by_role("button", name="VaR 95%").tap()
        assert names(page) == [*expected, "NOPRICES", ODD_SYMBOL]
        assert names(page, "#strips") == expected
    for text, expected in [
        ("gspc", ["^GSPC"]),
        ("zz", []),
        ("<b>", [ODD_SYMBOL]),
        ("volatile", riskiest[::-1]),
    ]:
        page.fill("#search", text)
        assert names(page) == expected
        assert page.inner_text("#count") == f"{len(expected)} of 4"
        assert page.is_visible("#no-match") == (text == "zz")
        assert page.is_visible("#timeline") != page.is_visible("#no-strips") == (text in ("zz", "<b>"))

    page.fill("#search", "volatile noprices")
    page.get_by_role("link", name="Symbols").tap()
    page.locator("#table").get_by_text("NOPRICES").tap()
    page.wait_for_url("**/NOPRICES.html")
    page.go_back()
    assert page.input_value("#search") == "volatile noprices"
    assert names(page) == [*riskiest[::-1], "NOPRICES"]

    strip = page.locator("#strips [data-symbol='^GSPC'] svg")
    strip.tap(position={"x": strip.bounding_box()["width"] - 1, "y": 8})
    assert page.inner_text("#tooltip") == "^GSPC, 31 Dec 2018: volatile"
    assert "The market has no regime yet" in page.inner_text(".lead")
    assert "regimes portfolio set" in page.inner_text("main")
    assert cut_off(page) == page.faults == []


def test_an_empty_warehouse_says_how_to_start(visit, con, tmp_path):
    page = visit(write_report(con, tmp_path))
    assert "regimes run SYMBOL" in page.inner_text(".lead")
    assert page.faults == []


def test_a_page_that_is_stale_when_it_is_opened_warns_at_once(visit, morning_report):
    page = visit(morning_report / symbol_page("BEHIND"))
    assert page.is_visible("#out-of-date")
    assert "from 12 Jan 2018, 25 days ago" in page.inner_text("main > :first-child")
