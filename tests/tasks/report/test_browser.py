"""The report as a reader meets it, in headless Chromium."""

import numpy as np
import pytest
from scipy.special import softmax

from tests.tasks.report.sample import ODD_SYMBOL, ODD_TEXT

CHARTED = ["regimes", "forecast", "coverage", "dynamics", "covariates", "modes", "confusion", "regressors"]


@pytest.fixture(scope="module")
def gspc(visit):
    return visit("^GSPC")


def traces(page, description):
    page.evaluate("drawing")
    found = page.get_by_role("img", name=description, exact=True).evaluate("chart => chart.data")
    return {trace.get("name"): trace for trace in found}


def press(page, label):
    page.get_by_role("button", name=label).first.dispatch_event("click")


def column(sample, query):
    return [row[0] for row in sample.query(query)]


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_every_chart_is_drawn_with_no_error_and_no_request(gspc):
    for section in CHARTED:
        charts = gspc.locator(f"#{section} .chart").all()
        assert charts, section
        assert all(chart.locator(".trace, .hm").count() for chart in charts), section
    assert gspc.locator("#leaderboard tbody tr").count() > 10
    assert gspc.faults == []


def test_the_switch_shows_the_record_or_hindsight(gspc, sample):
    queries = {
        "Hindsight": "SELECT date, regime, if(rank = 1, probability, 1 - probability) FROM regimes_hindsight",
        "As known then": "SELECT date, regime, p_volatile FROM model_regimes",
    }
    for label, query in queries.items():
        press(gspc, label)
        drawn = traces(gspc, "Price shaded by regime")
        days = zip(drawn["Price"]["x"], drawn["Price"]["text"], drawn["P(volatile)"]["y"], strict=True)
        expected = sample.query(f"{query} WHERE symbol = '^GSPC' AND model = 'hmm' ORDER BY date")
        assert [day for day in days if day[1]] == [
            (str(day), regime, pytest.approx(p, abs=0.0051)) for day, regime, p in expected
        ]
        assert {"calm", "volatile"} < drawn.keys()
    closes = column(sample, "SELECT close FROM prices WHERE symbol = '^GSPC' ORDER BY date")
    np.testing.assert_allclose(drawn["Price"]["y"], closes, rtol=1e-5)


def test_a_second_configuration_and_a_disabled_model_are_offered(gspc):
    menu = gspc.locator("#regimes select")
    menu.select_option(label="hmm3")
    assert gspc.locator("#regimes .legend .regime").all_inner_texts() == ["calm", "normal", "volatile"]
    menu.select_option(label="jump (disabled)")
    assert "P(volatile)" not in traces(gspc, "Price shaded by regime")
    menu.select_option(label="hmm")
    assert gspc.faults == []


def test_the_fan_holds_the_newest_quantiles(gspc, sample):
    rows = sample.query(
        """SELECT close * exp(q05), close * exp(q95) FROM current_forecasts JOIN prices USING (symbol, date)
        WHERE symbol = '^GSPC' ORDER BY horizon"""
    )
    low, high = zip(*rows, strict=True)
    assert traces(gspc, "Forecast fan")["90%"]["y"][1:-1] == pytest.approx([*low, *reversed(high)])


def test_residuals_and_breaches_agree_with_forecast_outcomes(gspc, sample):
    outcomes = "FROM forecast_outcomes WHERE symbol = '^GSPC' AND horizon = 1"
    press(gspc, "Returns")
    query = f"SELECT actual_return - expected_return {outcomes} AND model = 'decision_tree' ORDER BY date"
    np.testing.assert_allclose(
        traces(gspc, "Residuals")["decision_tree"]["y"], column(sample, query), atol=2e-5
    )
    query = f"SELECT outcome_date::VARCHAR {outcomes} AND model = 'combined' AND actual_return NOT BETWEEN q05 AND q95"
    assert traces(gspc, "Returns against their forecast interval")["Outside"]["x"] == sorted(
        column(sample, query)
    )


def test_transitions_covariates_and_modes_agree_with_the_views(gspc, sample):
    query = "SELECT probability FROM transitions WHERE symbol = '^GSPC' AND model = 'hmm' ORDER BY from_state, to_state"
    assert np.ravel(traces(gspc, "Transitions of hmm")[None]["z"]) == pytest.approx(
        column(sample, query), abs=1e-6
    )
    newest = "symbol = '^GSPC' AND model = 'gmm_nhmm' AND train_end = '2018-12-31'"
    query = f"""SELECT logit_at_means + 2 * coefficient FROM fit_covariates
        WHERE {newest} AND covariate = 'momentum' AND from_regime = 'volatile' ORDER BY to_regime"""
    curve = traces(gspc, "Chance of a switch against momentum")["Leaving volatile"]
    assert (curve["x"][-1], curve["y"][-1]) == pytest.approx((2, softmax(column(sample, query))[0]))
    query = f"SELECT volatility * sqrt(252) FROM fit_modes WHERE {newest} ORDER BY rank, mode"
    assert traces(gspc, "Sub-modes of gmm_nhmm")[None]["x"] == pytest.approx(column(sample, query))


def test_the_confusion_matrix_has_true_states_as_rows(gspc, sample):
    counts = dict(
        sample.query(
            "SELECT metric, value FROM metrics WHERE symbol = '^GSPC' AND model = 'discrete_hmm' AND period = 'all'"
        )
    )
    cells = np.ravel(traces(gspc, "Confusion matrix of discrete_hmm")[None]["text"])
    order = ["true_positives", "false_negatives", "false_positives", "true_negatives"]
    assert [int(cell.split()[0]) for cell in cells] == [counts[metric] for metric in order]


def test_one_day_of_rows_reads_well_on_a_phone_and_labels_stay_text(visit):
    page = visit("ONEDAY", width=360)
    assert "So far 1 day of hmm is stored" in page.inner_text("#regimes")
    assert page.locator("#regimes .point").count() > 0
    assert "No forecast has met its outcome yet" in page.inner_text("#regressors")
    assert page.locator("#forecast .ytitle").text_content() == f"Adjusted close, {ODD_TEXT}"
    assert fits_the_screen(page)
    assert page.faults == []


def test_a_symbol_without_rows_says_why_and_its_name_stays_text(visit):
    page = visit(ODD_SYMBOL)
    assert page.title().startswith(ODD_SYMBOL)
    assert page.inner_text("h1").startswith(ODD_SYMBOL)
    assert "needs a year of bars" in page.inner_text(".lead")
    assert ODD_TEXT in page.inner_text("#data")
    assert page.locator(".js-plotly-plot").count() == 1
    assert page.faults == []


def test_a_symbol_without_prices_has_a_page(visit):
    page = visit("NOPRICES")
    assert "No prices are stored" in page.inner_text("#regimes")
    assert page.faults == []


def test_the_overview_sorts_and_searches_and_the_strip_follows(visit, sample):
    page = visit(width=360)

    def order(part="#table"):
        return page.locator(f"{part} .symbol:visible").all_text_contents()

    assert order() == ["NOPRICES", ODD_SYMBOL, "ONEDAY", "^GSPC"]
    rising = column(sample, "SELECT symbol FROM current_forecasts WHERE horizon = 1 ORDER BY volatility")
    for expected in (rising[::-1], rising):
        page.get_by_role("button", name="Volatility").click()
        assert order() == [*expected, "NOPRICES", ODD_SYMBOL]
        assert order("#strips") == expected
    for text, expected in [("gspc", ["^GSPC"]), ("<b>", [ODD_SYMBOL]), ("volatile", rising), ("zz", [])]:
        page.fill("#search", text)
        assert order() == expected
    assert page.is_visible("#no-match")
    assert order("#strips") == []
    assert ODD_TEXT in page.inner_text("#problems")
    assert fits_the_screen(page)
    assert page.faults == []


def test_the_overview_names_the_day_under_the_pointer_and_admits_its_age(visit):
    page = visit()
    strip = page.locator("#strips svg").last
    strip.hover(position={"x": strip.bounding_box()["width"] - 2, "y": 8})
    assert page.inner_text("#tooltip") == "^GSPC, 31 Dec 2018: volatile"
    assert page.inner_text("#published + .alert").endswith("days ago")
