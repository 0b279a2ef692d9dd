import numpy as np
import pytest
from scipy.special import softmax

from tasks.report.names import symbol_page
from tests.tasks.report.browser.reading import (
    column,
    come_back,
    cut_off,
    cut_off_on_paper,
    figures,
    percent,
    press,
    spelt,
    traces,
)
from tests.tasks.report.sample import ODD_SYMBOL, ODD_TEXT

pytestmark = pytest.mark.xdist_group("report")

CHARTED = ["regimes", "forecast", "coverage", "dynamics", "covariates", "modes", "confusion", "regressors"]


@pytest.fixture(scope="module")
def gspc(visit, report):
    return visit(report / symbol_page("^GSPC"))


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


def test_one_day_of_rows_reads_well_on_a_phone_and_labels_stay_text(visit, report):
    page = visit(report / symbol_page("ONEDAY"), phone=True)
    assert "So far 1 day of hmm is stored" in page.inner_text("#regimes")
    assert page.locator("#regimes .point").count() > 0
    assert "No forecast has met its outcome yet" in page.inner_text("#regressors")
    assert page.locator("#forecast .ytitle").text_content() == f"Adjusted close, {ODD_TEXT}"
    assert cut_off(page) == []
    assert page.faults == []


def test_a_symbol_without_rows_says_why_and_its_name_stays_text(visit, report):
    page = visit(report / symbol_page(ODD_SYMBOL))
    assert page.title().startswith(ODD_SYMBOL)
    assert page.inner_text("h1").startswith(ODD_SYMBOL)
    assert "needs a year of bars (252), and there are 30" in page.inner_text(".lead")
    assert "backfill" not in page.inner_text("main")
    assert ODD_TEXT in page.inner_text("#data")
    assert page.locator(".js-plotly-plot").count() == 1
    assert page.faults == []


def test_a_symbol_without_prices_has_a_page(visit, report):
    page = visit(report / symbol_page("NOPRICES"))
    assert "No prices are stored" in page.inner_text("#regimes")
    assert page.faults == []


def test_closes_only_and_a_blank_first_year_are_explained(visit, morning, morning_report, gspc):
    page = visit(morning_report / symbol_page("FUND"))
    [first] = column(morning, "SELECT min(date) FROM regimes WHERE symbol = 'FUND'")
    text = page.inner_text("main")
    assert "closes only" in text
    assert f"before {spelt(first)} are blank because a model needs a year" in text
    assert "backfill" not in text
    assert "closes only" not in gspc.inner_text("main")
    assert "regimes backfill" in gspc.inner_text("#regimes")


def test_the_trend_stands_beside_the_regime_and_the_page_warns_once_it_is_stale(
    visit, morning, morning_report
):
    page = visit(morning_report / symbol_page("A"))
    [(regime, since, trend, p_change)] = morning.query(
        "SELECT regime, since, trend, p_change FROM current_regimes WHERE symbol = 'A'"
    )
    lead = page.inner_text("h1 + .lead")
    assert lead.lower().startswith(f"{regime} since {spelt(since).lower()}")
    assert lead.endswith(f"The trend is {trend}.")
    assert figures(page)["Chance of a change"] == f"{percent(p_change, 1)} in 5 days"
    trends = column(
        morning, "SELECT regime FROM model_regimes WHERE symbol = 'A' AND model = 'trend' ORDER BY date"
    )
    drawn = traces(page, "Price shaded by regime")
    assert [text for text in drawn["Price"]["customdata"] if text] == [f", trend {name}" for name in trends]
    assert trend in drawn

    assert not page.is_visible("#out-of-date")
    come_back(page, "2018-02-15T12:00Z")
    assert "from 5 Feb 2018, 10 days ago" in page.inner_text("main > :first-child")
    assert page.is_visible("#out-of-date")


def test_the_leaderboard_leads_with_a_sentence_and_explains_its_models(gspc, sample):
    query = "SELECT verdict FROM leaderboard WHERE symbol = '^GSPC' AND horizon = 1 AND "
    [verdict] = column(sample, query + "model = 'combined' AND metric = 'pinball'")
    returns = column(sample, query + "metric = 'rmse' AND model <> baseline")
    sentence = gspc.inner_text("#leaderboard .lead")
    assert f"(combined) does {verdict.replace('not distinguishable', 'about as well')}," in sentence
    assert "(hmm) cannot be judged yet" in sentence
    assert f"{returns.count('better') or 'none'} of {len(returns)} forecasts" in sentence
    assert gspc.locator("#leaderboard table:visible").count() == 0
    ranking = gspc.locator(".ranking", has_text="RMSE")
    ranking.locator("summary").press("Enter")
    assert sorted(ranking.locator("td:nth-child(2)").all_inner_texts()) == sorted(returns)
    assert "decision_tree\none tree on the last few days" in ranking.inner_text()


def test_nothing_is_cut_off_on_a_phone_or_on_paper(gspc):
    gspc.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    assert cut_off_on_paper(gspc) == []
    assert cut_off(gspc, 360) == []
    assert gspc.faults == []
